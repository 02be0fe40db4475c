#!/bin/sh
# On a Mac, double-click this file. It sets TongueMap up the first time, and reopens the last study.
exec "$(dirname "$0")/scripts/start"
