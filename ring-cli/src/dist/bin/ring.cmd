@echo off
rem Runs the ring command. JAVA_HOME chooses the JVM, and JAVA_OPTS adds to its options.
setlocal
set "RING_HOME=%~dp0.."
set "RING_JAVA=java"
if defined JAVA_HOME set "RING_JAVA=%JAVA_HOME%\bin\java"
"%RING_JAVA%" "-Dring.home=%RING_HOME%" %JAVA_OPTS% -cp "%RING_HOME%\lib\*" dev.hashring.cli.Main %*
exit /b %ERRORLEVEL%
