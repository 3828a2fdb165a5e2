fn main() -> std::process::ExitCode {
    memrepo::run(std::env::args_os())
}
