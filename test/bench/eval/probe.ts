// Loaded into the command under test. Its last line on standard error gives the peaks.

let heap = 0;
setInterval(() => {
  globalThis.gc();
  heap = Math.max(heap, process.memoryUsage().heapUsed);
}, 1000).unref();

process.on("exit", () => {
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  console.error(JSON.stringify({ heap, rss: maxRSS * 1024, cpuMs: (userCPUTime + systemCPUTime) / 1000 }));
});
