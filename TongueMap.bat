@echo off
rem On Windows, double-click this file. It sets TongueMap up the first time, and opens it.
rem Given arguments, it runs that tonguemap command. This part fetches uv and Python: launch.py does the rest.
setlocal DisableDelayedExpansion
set "ROOT=%~dp0"
if not exist "%ROOT%scripts\launch.py" goto not_unpacked
rem On an ARM processor, Windows 11 runs the x86-64 build, which is the only one that TensorFlow has.
if "%PROCESSOR_ARCHITECTURE%%PROCESSOR_ARCHITEW6432%"=="x86" goto wrong_processor

set "DATA=%LOCALAPPDATA%\TongueMap"
if defined TONGUEMAP_HOME for %%h in ("%TONGUEMAP_HOME%") do set "DATA=%%~fh"
set "SETUP=%DATA%\setup"
if not exist "%SETUP%" mkdir "%SETUP%"
if not exist "%SETUP%" goto no_space
for /f "usebackq eol=#" %%p in ("%ROOT%scripts\uv.pins") do set "%%p"
set "INSTALLER=%SETUP%\uv-%uv.version%.exe"
"%INSTALLER%" --version >nul 2>nul
if "%ERRORLEVEL%"=="0" goto have_uv

echo Downloading uv, the installer (20 MB).
set "DOWNLOAD=%SETUP%\download-%RANDOM%"
mkdir "%DOWNLOAD%"
rem The programs are given short names only, because some of them garble a user's name with accents.
pushd "%DOWNLOAD%"
call :download_uv
popd
rmdir /s /q "%DOWNLOAD%"
if defined FAILURE goto %FAILURE%
"%INSTALLER%" --version >nul 2>nul
if not "%ERRORLEVEL%"=="0" goto cannot_run

:have_uv
rem A hospital's network often signs its traffic with a certificate that only the system knows.
set "UV_SYSTEM_CERTS=1"
set "UV_PYTHON_INSTALL_DIR=%SETUP%\pythons"
set "UV_CACHE_DIR=%SETUP%\cache"
set "PYTHONPATH=%ROOT%."
set "PYTHONHOME="
call :find_python
if "%ERRORLEVEL%"=="0" goto have_python

echo Getting Python (30 MB).
rem uv lets one window install it at a time. All later steps are under launch.py's lock.
set GET_PYTHON="%INSTALLER%" python install --no-bin --no-registry --no-cache cpython-3.11-windows-x86_64
%GET_PYTHON%
call :find_python
if "%ERRORLEVEL%"=="0" goto have_python
rem The first try showed its progress. The second replaces a damaged Python, and is read for the cause.
%GET_PYTHON% --reinstall 2>&1 | find "os error 112" >nul
if "%ERRORLEVEL%"=="0" goto no_space
call :find_python
if not "%ERRORLEVEL%"=="0" goto no_network

:have_python
"%OWN_PYTHON%" -s "%ROOT%scripts\launch.py" "%INSTALLER%" "%DATA%\." %*
set "STATUS=%ERRORLEVEL%"
goto end

:find_python
rem Never the computer's own Python: the Microsoft Store's would keep the studies in a hidden folder of its own.
set "OWN_PYTHON="
if not exist "%SETUP%\pythons" exit /b 1
pushd "%SETUP%\pythons"
for /d %%i in (cpython-3.11.*) do set "OWN_PYTHON=%SETUP%\pythons\%%i\python.exe"
popd
if not defined OWN_PYTHON exit /b 1
"%OWN_PYTHON%" -s -c pass >nul 2>nul
exit /b %ERRORLEVEL%

:download_uv
set "FAILURE=no_network"
rem The checksum vouches for the file, and many networks block the check for revoked certificates.
curl.exe --fail --location --progress-bar --connect-timeout 30 --ssl-no-revoke --output uv.zip "%windows-x86_64.address%"
if "%ERRORLEVEL%"=="23" set "FAILURE=no_space"
if "%ERRORLEVEL%"=="9009" set "FAILURE=wrong_processor"
if not "%ERRORLEVEL%"=="0" exit /b
set "FAILURE=changed"
certutil.exe -hashfile uv.zip SHA256 | find "%windows-x86_64.sha256%" >nul
if not "%ERRORLEVEL%"=="0" exit /b
set "FAILURE=no_space"
tar.exe -xf uv.zip
if not "%ERRORLEVEL%"=="0" exit /b
move /y "uv-%uv.version%.data\scripts\uv.exe" "%INSTALLER%" >nul
set "FAILURE="
exit /b

:not_unpacked
set "CAUSE=It is still inside its zip file: right-click the zip file, choose Extract All, and start it from there."
goto failed
:wrong_processor
set "CAUSE=It needs 64-bit Windows 10, from 2018 or later, or Windows 11: use another computer."
goto failed
:cannot_run
set "CAUSE=Windows would not run the installer: ask your IT department to allow programs in TongueMap's data folder. An ARM processor needs Windows 11."
goto failed
:no_network
set "CAUSE=A download failed: connect to the internet and try again. If your network has a proxy, ask your IT department to set HTTPS_PROXY."
goto failed
:changed
set "CAUSE=The installer arrived changed, so it was not run. A proxy or a Wi-Fi sign-in page may be in the way: sign in or use another network, and try again."
goto failed
:no_space
set "CAUSE=There is no room in its data folder, or it cannot be written to: free 4 GB on its disk and try again."
:failed
echo.
echo TongueMap could not be set up. %CAUSE%
set "STATUS=1"
:end
rem A window that was opened by a double click would close before the message could be read.
if not "%STATUS%"=="0" if "%~1"=="" pause
exit /b %STATUS%
