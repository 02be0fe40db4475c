@echo off
rem On Windows, double-click this file. It sets TongueMap up the first time, and reopens the last study.
cd /d "%~dp0"
set PYTHON=python
for %%v in (3.11 3.12 3.13) do py -%%v -c "" >nul 2>nul && set "PYTHON=py -%%v"
%PYTHON% scripts\prepare.py && .venv\Scripts\tonguemap.exe app
if errorlevel 1 pause
