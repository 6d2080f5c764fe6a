/* A library between two Python frames. */
int inner_in_c(int (*callback)(void));
int outer_in_c(int (*callback)(void));

__attribute__((noinline)) int inner_in_c(int (*callback)(void))
{
    return callback() + 1;
}

int outer_in_c(int (*callback)(void))
{
    return inner_in_c(callback) + 1;
}
