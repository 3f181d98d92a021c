// Loaded into a program, shows it a calendar an hour ahead of the kernel's. Each wait until a date
// is then an hour too long, as is one that began just before the clock was set back.

#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

extern "C" int readClock(clockid_t clock, timespec* reading) __asm__("clock_gettime");

int readClock(clockid_t clock, timespec* reading) {
  if (syscall(SYS_clock_gettime, clock, reading) != 0) return -1;
  if (clock == CLOCK_REALTIME) reading->tv_sec += 3600;
  return 0;
}
