/* A directory belongs to one run, whoever races for it. */
#include "format/run_directory.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static struct error error;
static struct run_listing listing;

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void only_finished_logs_are_listed_in_order(void **state)
{
    (void)state;
    assert_int_equal(run_claim("listed", "", 0, &error), RUN_CLAIMED);
    write_file("listed/logs/b.log", "");
    write_file("listed/logs/a.log", "");
    write_file("listed/logs/c.log~", "");
    assert_true(run_list("listed", &listing, &error));
    assert_int_equal(listing.log_count, 2);
    assert_string_equal(listing.logs[0], "listed/logs/a.log");
    assert_string_equal(listing.logs[1], "listed/logs/b.log");
    run_listing_free(&listing);
}

static void what_is_no_run_or_too_new_is_refused(void **state)
{
    (void)state;
    assert_false(run_list("other", &listing, &error));
    assert_string_equal(error.text, "cannot open other: No such file or directory");
    mkdir("other", 0777);
    assert_false(run_list("other", &listing, &error));
    assert_non_null(strstr(error.text, "other is not a run"));
    write_file("other/manifest", "cargo\n");
    assert_false(run_exists("other"));
    write_file("other/manifest", "nacre run, format 99\n");
    assert_true(run_exists("other"));
    assert_false(run_list("other", &listing, &error));
    assert_non_null(strstr(error.text, "version 99"));
}

static void of_two_jobs_that_race_one_gets_all_its_ranks_in(void **state)
{
    (void)state;
    enum { RANKS = 4, ROUNDS = 20 };
    for (int round = 0; round < ROUNDS; round++) {
        char directory[32];
        snprintf(directory, sizeof directory, "race%d", round);
        for (int i = 0; i < 2 * RANKS; i++) {
            if (fork() != 0)
                continue;
            enum run_claim claim = run_claim(directory, i % 2 ? "odd" : "even", i / 2, &error);
            _exit(claim == RUN_CLAIMED ? i % 2 : 2);
        }
        int outcomes[3] = {0};
        for (int status; wait(&status) > 0;)
            outcomes[WEXITSTATUS(status) % 3]++;
        assert_int_equal(outcomes[2], RANKS);
        assert_true(outcomes[0] == RANKS || outcomes[1] == RANKS);
    }
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    (void)file, (void)type, (void)walk;
    return remove(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_finished_logs_are_listed_in_order),
        cmocka_unit_test(what_is_no_run_or_too_new_is_refused),
        cmocka_unit_test(of_two_jobs_that_race_one_gets_all_its_ranks_in),
    };
    char folder[] = "test_run_directory.XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return chdir("..") != 0 || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0 || failures;
}
