# Installs a Rust that can build for other systems, and what links and runs their programs. Sourced by run.sh.
# It is conda-forge's, whose standard library is built from source for each target. With rustup, `target add` does as well.

source "$(dirname "${BASH_SOURCE[0]}")/../interop/tools.sh"
cross_rust=$all_tools/cross-rust
cross_folder=$repository/target/cross

install_debian() {
    ! dpkg --status "$@" >/dev/null 2>&1 || return 0
    [ "$(id -u)" = 0 ] || { echo "install these Debian packages first: $*" >&2; exit 1; }
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# cross_cargo COMMAND TARGET [ARGUMENT]...
cross_cargo() {
    install_programs "$cross_rust" rust=1.96.0 rust-src=1.96.0 \
        rust-std-aarch64-apple-darwin=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0
    local standard_library=()
    compgen -G "$cross_rust/lib/rustlib/$2/lib/libstd-*.rlib" >/dev/null || standard_library=(-Zbuild-std)
    [ "$2" != x86_64-pc-windows-gnu ] || once "$cross_rust/startup-objects" "$2" build_startup_objects "$2"
    RUSTC=$cross_rust/bin/rustc RUSTC_BOOTSTRAP=1 CARGO_INCREMENTAL=0 CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc \
        "$cross_rust/bin/cargo" "$1" --locked --target-dir "$cross_folder" --target "$2" "${standard_library[@]}" "${@:3}"
}

# MinGW links two objects that -Zbuild-std does not make.
build_startup_objects() {
    mkdir -p "$cross_rust/lib/rustlib/$1/lib"
    local name
    for name in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 "$cross_rust/bin/rustc" --target "$1" --emit obj -o "$cross_rust/lib/rustlib/$1/lib/$name.o" \
            "$cross_rust/lib/rustlib/src/rust/library/rtstartup/$name.rs"
    done
}

use_wine() {
    install_debian wine wine64 gcc-mingw-w64-x86-64-win32
    wine=/usr/lib/wine/wine64
    export WINEPREFIX=$all_tools/wine WINEDEBUG=-all LANG=C.UTF-8 CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$wine
    once "$WINEPREFIX/installed" "$(cat "$repository/tests/platforms/process_prng.c")" make_wine_prefix
    # A program that starts just as the server ends is cut off.
    /usr/lib/wine/wineserver --persistent=30 || true
}

make_wine_prefix() {
    WINEDLLOVERRIDES=mscoree,mshtml= "$wine" wineboot --init
    x86_64-w64-mingw32-gcc -shared "$repository/tests/platforms/process_prng.c" -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}

use_qemu() {
    install_debian qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    qemu="qemu-aarch64 -L /usr/aarch64-linux-gnu"
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER=$qemu
}

# Zig compiles the libraries' C for macOS, with its own copy of that system's headers.
use_zig() {
    install_python "$all_tools/zig" "$repository/tests/platforms/requirements.txt"
    # The `cc` crate names the target and the processor in ways that Zig does not know.
    cat >"$all_tools/zig/cc" <<SCRIPT
#!/usr/bin/env bash
for argument; do shift; [[ \$argument == --target=* || \$argument == -march=* ]] || set -- "\$@" "\$argument"; done
exec "$all_tools/zig/bin/python" -m ziglang cc -target aarch64-macos "\$@"
SCRIPT
    chmod +x "$all_tools/zig/cc"
    export CC_aarch64_apple_darwin=$all_tools/zig/cc AR_aarch64_apple_darwin=ar
}
