# Cross-compiles for arm64 with Debian's toolchain. Use it with -DRUBATO_RECORDER_ONLY=ON.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
