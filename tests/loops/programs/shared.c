/* Loops that OpenMP shares out. Each is on the line after its directive. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void note(long value);

void share(double *a, const int *cells, int n)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        note(i);
        a[cells[i]] += 1;
    }
#pragma omp parallel for schedule(dynamic, 4)
    for (int i = 0; i < n; i++) {
        note(cells[i]);
        a[i] *= 3;
    }
}
