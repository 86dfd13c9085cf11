//! The `countersign` command. It links no GUI library.

fn main() -> std::process::ExitCode {
    countersign_cli::main()
}
