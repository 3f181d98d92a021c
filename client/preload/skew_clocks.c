// Is loaded into one run of the original program. Its clocks then run slow, as they would seem to
// for a faster program, and its calendar is set back. So whatever it prints of either is sure to
// differ from another run's. No clock is ever ahead, since a wait until such a time would be long.

#include <stddef.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

static const double kRate = 0.37;
static const long kBillion = 1000000000;
// So that each part of a date changes.
static const long kSetBackSeconds = ((400L * 24 + 5) * 60 + 17) * 60 + 23;

enum { kClocks = CLOCK_TAI + 1 };
static long long origins[kClocks];

static int isCalendar(clockid_t id) {
  return id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI;
}

int clock_gettime(clockid_t id, struct timespec* reading) {
  if (syscall(SYS_clock_gettime, id, reading) != 0) return -1;
  long long now = reading->tv_sec * kBillion + reading->tv_nsec;
  long long origin = 0;
  if (id >= 0 && id < kClocks && id != CLOCK_PROCESS_CPUTIME_ID && id != CLOCK_THREAD_CPUTIME_ID) {
    __sync_bool_compare_and_swap(&origins[id], 0, now);
    origin = origins[id];
  }
  now = origin + (long long)(kRate * (double)(now - origin));
  reading->tv_sec = now / kBillion - (isCalendar(id) ? kSetBackSeconds : 0);
  reading->tv_nsec = now % kBillion;
  return 0;
}

int timespec_get(struct timespec* reading, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, reading) == 0 ? base : 0;
}

// glibc declares it never to be null, which old programs do not know.
int ownTimeOfDay(struct timeval* reading, void* zone) __asm__("gettimeofday");
int ownTimeOfDay(struct timeval* reading, void* zone) {
  struct timespec now;
  if (zone != NULL) syscall(SYS_gettimeofday, NULL, zone);
  clock_gettime(CLOCK_REALTIME, &now);
  if (reading != NULL) *reading = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

time_t time(time_t* reading) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (reading != NULL) *reading = now.tv_sec;
  return now.tv_sec;
}

clock_t clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / (kBillion / CLOCKS_PER_SEC);
}

static void slowSpan(struct timeval* span) {
  const long micros = (long)(kRate * (double)(span->tv_sec * 1000000 + span->tv_usec));
  *span = (struct timeval){micros / 1000000, micros % 1000000};
}

int getrusage(int who, struct rusage* usage) {
  if (syscall(SYS_getrusage, who, usage) != 0) return -1;
  slowSpan(&usage->ru_utime);
  slowSpan(&usage->ru_stime);
  return 0;
}

static clock_t slowTicks(clock_t ticks) { return (clock_t)(kRate * (double)ticks); }

clock_t times(struct tms* used) {
  const clock_t ticks = syscall(SYS_times, used);
  if (ticks == -1) return -1;
  if (used != NULL) {
    *used = (struct tms){slowTicks(used->tms_utime), slowTicks(used->tms_stime),
                         slowTicks(used->tms_cutime), slowTicks(used->tms_cstime)};
  }
  return slowTicks(ticks);
}
