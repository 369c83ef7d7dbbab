fn main() -> std::process::ExitCode {
    squelch::main()
}
