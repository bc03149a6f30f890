cmake_minimum_required(VERSION 3.26)
project(kmeansx LANGUAGES C)

option(KMEANSX_WERROR "Treat compiler warnings as errors" OFF)
option(KMEANSX_CHECK_BOUNDS "Check preconditions, and labels and bounds by brute force" OFF)
option(KMEANSX_SANITIZE "Build with the address and undefined-behavior sanitizers" OFF)
option(KMEANSX_EMULATE "Build the AVX-VNNI and AVX-512 kernels on SIMDe, to test them on AVX2" OFF)
set(KMEANSX_ISAS "." CACHE STRING "A regular expression for the instruction sets to build")

if(MSVC)
  message(FATAL_ERROR "kmeansx cannot be built with MSVC, which lacks vector extensions. Install "
                      "a wheel, or MinGW-w64's GCC, and set CC=gcc and CMAKE_GENERATOR=Ninja.")
elseif(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "kmeansx needs GCC or Clang, for their vector extensions")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would fuse operations on some CPUs only, and so change the bits of a result.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-strict-aliasing -Wall -Wextra
                    -Wno-unused-parameter -Wno-missing-field-initializers)
if(CMAKE_C_COMPILER_ID MATCHES "Clang")
  add_compile_options(-Wno-pass-failed) # it may leave a loop rolled that has an early exit
endif()
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # GCC spills wide vectors to a stack that Windows has not aligned for them (its bug 54412).
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()
if(KMEANSX_WERROR)
  add_compile_options(-Werror)
endif()
if(KMEANSX_SANITIZE)
  add_compile_options(-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(KMEANSX_EMULATE)
  add_compile_definitions(KX_EMULATE)
endif()

add_library(core STATIC src/dispatch.c src/environment.c src/parallel.c src/reorder.c
                        src/system.c)
target_include_directories(core PUBLIC src)
target_link_libraries(core PUBLIC m ${CMAKE_DL_LIBS})

if(APPLE)
  # Apple's Clang has no libomp, and Homebrew keeps its own off the search paths.
  list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX} $ENV{HOMEBREW_PREFIX}/opt/libomp
       /opt/homebrew/opt/libomp /usr/local/opt/libomp)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  target_link_libraries(core PUBLIC OpenMP::OpenMP_C)
else()
  message(WARNING "OpenMP was not found: kmeansx will run on one thread")
endif()

file(GLOB_RECURSE KERNELS CONFIGURE_DEPENDS src/kernels/*.c)

include(CheckCCompilerFlag)

# Compiles the kernels for one instruction set, if the compiler knows the flags that follow.
function(add_kernels name header)
  list(JOIN ARGN " " flags)
  check_c_compiler_flag("${flags}" KX_COMPILES_${name})
  if(NOT KX_COMPILES_${name} OR NOT name MATCHES "${KMEANSX_ISAS}")
    target_compile_definitions(core PRIVATE KX_HAS_${name}=0)
    return()
  endif()
  target_compile_definitions(core PRIVATE KX_HAS_${name}=1)
  add_library(${name} OBJECT ${KERNELS})
  target_include_directories(${name} PRIVATE src src/kernels)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_compile_definitions(
    ${name} PRIVATE KX_ISA_NAME="${name}" KX_ISA_HEADER="isa/${header}" KX_TABLE=kx_${name}
                    KX_CHECK_BOUNDS=$<BOOL:${KMEANSX_CHECK_BOUNDS}>)
  target_sources(core PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64|AMD64")
  add_kernels(baseline sse2.h)
  add_kernels(avx2 avx2.h -mavx2 -mfma)
  if(KMEANSX_EMULATE)
    set(ON_SIMDE -mavx2 -mfma -O1 -Wno-psabi -include${PROJECT_SOURCE_DIR}/tests/hardening/simde_gaps.h)
    add_kernels(avxvnni avxvnni.h ${ON_SIMDE})
    add_kernels(avx512 avx512.h ${ON_SIMDE})
  else()
    add_kernels(avxvnni avxvnni.h -mavx2 -mfma -mavxvnni)
    add_kernels(avx512 avx512.h -mfma -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_kernels(baseline neon.h)
  add_kernels(neon neon.h -march=armv8.2-a+dotprod)
else()
  message(FATAL_ERROR "kmeansx runs on x86-64 and AArch64, not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
  add_custom_command(
    OUTPUT _core.c
    COMMAND Python::Interpreter -m cython --module-name kmeansx._core
            ${PROJECT_SOURCE_DIR}/src/_core.pyx -o _core.c
    DEPENDS src/_core.pyx src/core.pxd)
  if(SKBUILD_SABI_COMPONENT)
    python_add_library(_core MODULE _core.c WITH_SOABI USE_SABI ${SKBUILD_SABI_VERSION})
  else()
    python_add_library(_core MODULE _core.c WITH_SOABI)
  endif()
  target_link_libraries(_core PRIVATE core)
  if(MINGW)
    target_compile_definitions(_core PRIVATE MS_WIN64)
  endif()
  install(TARGETS _core DESTINATION kmeansx)
else()
  add_executable(digests tests/hardening/digests.c)
  target_link_libraries(digests PRIVATE core)
endif()
