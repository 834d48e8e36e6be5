/// It gives each thread a heap of its own, in huge pages, which a large audit gains much from.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    jobaudit::main()
}
