/* Takes the place of PendoTech's library: 200 points from a thread of its own, then the pad is pulled out. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void (*on_point)(int, int, int), (*on_pullout)(void);
static int connected;

static void *draw(void *unused) {
    for (int n = 0; n < 200; n++, usleep(2000)) on_point(1000 + 50 * n, 29000 - n, n < 20 ? 0 : 512);
    on_pullout();
    return 0;
}

void SetCallBackForRealTimePenDatas(void (*callback)(int, int, int)) { on_point = callback; }
void SetCallBackForPulloutDevice(void (*callback)(void)) { on_pullout = callback; }
int connectDevice(void) { return getenv("NO_PAD") ? 7 : !(connected = 1); }
int disconnectDevice(void) { return connected = 0; }
int getDeviceDataRange(int *length, int *width, int *pressure) { return *length = 29700, *width = 21000, *pressure = 1024, 0; }
int factoryReset(void) { abort(); }

int switchToRealTimeMode(void) {
    pthread_t thread;
    return connected ? pthread_create(&thread, 0, draw, 0) : 1;
}
