# Builds for Windows on Debian. WINDOWS_PYTHON is the folder of a Python for Windows.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(Python_INCLUDE_DIR $ENV{WINDOWS_PYTHON}/include CACHE PATH "" FORCE)
set(Python_LIBRARY $ENV{WINDOWS_PYTHON}/libs/python314.lib CACHE FILEPATH "" FORCE)
set(Python_SABI_LIBRARY $ENV{WINDOWS_PYTHON}/libs/python3.lib CACHE FILEPATH "" FORCE)
