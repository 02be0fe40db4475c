"""Stands in for the curl.exe, certutil.exe and tar.exe that Wine lacks, as the launcher calls them."""

import hashlib
import sys
import urllib.request
import zipfile
from pathlib import Path

CURL_CANNOT_CONNECT = 7

if __name__ == "__main__":
    match Path(sys.argv[0]).stem.lower(), sys.argv[1:]:
        case "curl", [*_, "--output", file, address]:
            try:
                urllib.request.urlretrieve(address, file)
            except OSError:
                sys.exit(CURL_CANNOT_CONNECT)
        case "certutil", ["-hashfile", file, "SHA256"]:
            print(f"SHA256 hash of {file}:", hashlib.sha256(Path(file).read_bytes()).hexdigest(), sep="\n")
        case "tar", ["-xf", file]:
            zipfile.ZipFile(file).extractall()
        case _:
            sys.exit(f"No stand-in for {sys.argv}")
