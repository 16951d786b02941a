//! Threads that have the runtime's alternate stacks, and a panic that unwinds.
use std::thread;

#[inline(never)]
fn collatz(mut n: u64) -> u64 {
    let mut steps = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

fn main() {
    let workers: Vec<_> = (1..5)
        .map(|first| thread::spawn(move || (first..4_000_000).step_by(4).map(collatz).sum::<u64>()))
        .collect();
    for worker in workers {
        println!("{}", worker.join().unwrap());
    }
    std::panic::set_hook(Box::new(|_| eprintln!("panicked")));
    println!("{}", thread::spawn(|| panic!()).join().is_err());
}
