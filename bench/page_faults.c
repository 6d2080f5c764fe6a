/* Takes as many page faults as its argument says, and prints the CPU time of one. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { PAGE = 4096, PAGES = 250 };

int main(int argc, char **argv)
{
    long faults = argc > 1 ? strtol(argv[1], NULL, 10) : PAGES;
    volatile char *pages =
        mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    clock_t start = clock();
    for (long i = 0; i < faults; i++) {
        if (i % PAGES == 0)
            madvise((char *)pages, PAGES * PAGE, MADV_DONTNEED);
        pages[i % PAGES * PAGE] = 1;
    }
    printf("result %ld %.1f\n", faults,
           1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / (double)faults);
    return 0;
}
