# List the recipes.
default:
    @just --list

# Build the samples, and again on every save.
watch:
    cargo run --release -- watch

# Run the tests, and those on real files too where RIGCAST_CORPUS is set.
test:
    cargo test --workspace
    if [ -n "${RIGCAST_CORPUS:-}" ]; then cargo test --workspace -- --ignored; fi

# Check formatting and lints.
lint:
    cargo fmt --all --check
    cargo clippy --workspace --all-targets -- -D warnings

# Have other people's readers, clients and browser check our files, service and page.
interop:
    cargo build
    for suite in formats blender python grpc farm live page; do tests/interop/$suite/run.sh target/debug/rigcast || exit; done

# Build and run for Windows, Arm, macOS, C, C#, WebAssembly and other importers: every step, or those named.
platforms *steps:
    tests/platforms/run.sh {{steps}}

# Start an S3 server, a Dask scheduler and two workers on loopback, build DIR or the samples on them, and stop.
farm *DIR:
    cargo build --release
    tests/interop/farm/run.sh --demo target/release/rigcast {{DIR}}

# Rewrite the generated files that are committed: the op reference, the C header, the JSON Schemas and the sample assets.
generate:
    RIGCAST_BLESS=1 cargo test -p rigcast-retarget --test retarget reference
    RIGCAST_BLESS=1 cargo test -p rigcast-capi --test capi header
    cargo run -- schemas schemas
    cargo run -p rigcast-samples --example write_assets

# Run the daemon through thousands of edits and kills.
soak:
    cargo bench --bench soak

# Run all that CI runs.
ci:
    .ci/run

# Measure speed and memory against the targets: every row, or those named.
bench *rows:
    cargo build --release -p rigcast -p rigcast-bench
    cargo run --release -p rigcast-bench -- {{rows}}

# Review every clip of the corpus on every character, and print the tables of docs/quality.md.
quality *flags:
    cargo run --release -p rigcast-review --example quality -- "$RIGCAST_CORPUS" {{flags}}

# Make the crates, the wheel, the archive, the npm package and the Blender add-on, in target/packages.
package:
    packaging/build.sh
