// Generated code, garbage, a worker thread, libuv's pool and a child process.
const { execFileSync } = require('child_process');
const { pbkdf2 } = require('crypto');
const { Worker, isMainThread, parentPort } = require('worker_threads');

const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

function churn() {
    const numbers = Array.from({ length: 100000 }, (_, i) => ({ key: (i * 7919) % 10007 }));
    numbers.sort((a, b) => a.key - b.key);
    return JSON.stringify(numbers).length + fibonacci(36);
}

if (isMainThread) {
    Promise.all([
        new Promise((resolve) => new Worker(__filename).on('message', resolve)),
        new Promise((resolve) => pbkdf2('word', 'salt', 1e5, 8, 'sha512', (_, key) => resolve(key))),
        execFileSync('echo', ['child']),
        churn(),
    ]).then(console.log);
} else {
    parentPort.postMessage(churn());
}
