fn main() -> std::process::ExitCode {
    jobaudit::main()
}
