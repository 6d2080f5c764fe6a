/* nacre record: runs a command with the recorder loaded into it. */
#include "base/interruption.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/recording.h"
#include "cli/shell_word.h"
#include "launch/injection.h"
#include "launch/plug_ins.h"
#include "launch/settings.h"
#include "launch/task_clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an errno value. */
static int start_command(const struct recording *recording, struct child *child)
{
    struct injection injection;
    char settings[SETTINGS_TEXT_BYTES];
    injection_init(&injection, recording->library, recording->absolute_run,
                   settings_write(&recording->settings, settings));
    injection_add(&injection, AGENTS_VARIABLE, recording->plug_ins);
    return child_start_recorded(child, recording->command, &injection);
}

/* It is also a last act. */
static void print_next_command(const void *name)
{
    char word[SHELL_WORD_BYTES], line[SHELL_WORD_BYTES + 64];
    char *end = stpcpy(line, "For the full report:  nacre report ");
    end = stpcpy(stpcpy(end, shell_word(word, name)), "\n");
    if (write(STDERR_FILENO, line, end - line) < 0)
        return;
}

static void say(void *unused, const char *sentence)
{
    (void)unused;
    complain(0, "%s", sentence);
}

static void sum_up(const struct recording *recording, struct module_saver *saver, bool was_warned)
{
    static const struct work_meter saving = {.stage = "saving the program's symbols"};
    bool is_rank = *recording->job.key, speaks = !is_rank || recording->job.rank == 0;
    /* The logs are whole by now, so whoever has no patience for the rest loses little. */
    struct last_act advice = {print_next_command, recording->run, NULL};
    if (speaks) {
        interruption_hold();
        last_act_add(&advice);
        interruption_allow();
        progress_show(&saving);
    }
    bool has_logs = module_saver_finish(saver);
    if (has_logs)
        take_inventory(recording->absolute_run, &recording->job);
    progress_hide();
    struct error error;
    bool is_readable = has_logs && (is_rank || print_verdict(recording->run, &error));
    last_act_remove(&advice);
    if (!has_logs) {
        if (!was_warned && !run_list_unmeasured(recording->run, say, NULL))
            complain(0, "nothing was recorded: the recorder ran in no process of %s",
                     recording->command[0]);
        recording_remove_empty_run(recording);
    } else if (!is_readable) {
        complain(0, "%s", error.text);
    } else if (speaks) {
        if (is_rank)
            run_list_unmeasured(recording->run, say, NULL);
        print_next_command(recording->run);
    }
}

static bool warn_of_obstacle(const struct recording *recording)
{
    char path[PATH_MAX];
    const char *program = program_measured(recording->command);
    if (program_find(program, path) != 0)
        snprintf(path, sizeof path, "%s", program);
    const char *obstacle = program_obstacle(path);
    if (obstacle && (!*recording->job.key || recording->job.rank == 0))
        complain(0, "%s %s, so the recorder cannot be loaded into it; it runs unmeasured", program,
                 obstacle);
    if (obstacle)
        program_note_obstacle(recording->absolute_run, path);
    return obstacle;
}

/* Now, while the job can still be called off. Each thread finds it out for itself too. */
static void warn_of_refused_rate(const struct recording *recording)
{
    uint64_t period_ns = recording->settings.period_ns, tick_ns = kernel_tick_ns();
    if (!period_ns || period_ns >= tick_ns || (*recording->job.key && recording->job.rank != 0))
        return;
    void *clock = task_clock_start(period_ns, SIGURG, 1); /* a signal that is ignored */
    if (!clock)
        complain(0, "that rate needs perf events, which are refused (%s); sampling at %.0f Hz",
                 strerror(errno), 1e9 / (double)tick_ns);
    task_clock_stop(clock);
}

/* A job may have waited for hours, and is worth more than its measurement. */
static int run_unmeasured(const struct recording *recording, const struct error *error)
{
    if (!*recording->job.key || recording->job.rank == 0)
        complain(0, "%s; the program runs on, unmeasured", error->text);
    recording_remove_empty_run(recording);
    execvp(recording->command[0], recording->command);
    return cannot_run(recording->command[0], errno);
}

int command_record(int argc, char **argv)
{
    struct recording recording = {.command = argv};
    int status = recording_parse(argc, argv, &recording);
    if (status != PROCEED)
        return status;
    char path[PATH_MAX];
    int failure = program_find(recording.command[0], path);
    if (failure)
        return cannot_run(recording.command[0], failure);

    if (recording.counters.list_count) {
        if ((status = counters_plan(&recording.counters)) != 0)
            return status;
        recording.settings.counters = recording.counters.plan;
    }

    /* A launcher starts a job of its own, even from a shell that is itself a step of Slurm's. */
    if (!job_is_launcher(recording.command[0]))
        job_find(&recording.job);
    struct error error;
    if (!recorder_find(recording.library, &error) || !recording_claim_run(&recording, &error))
        return recording.claim == RUN_NO_ROOM ? run_unmeasured(&recording, &error)
                                              : complain(EXIT_BAD_INPUT, "%s", error.text);

    bool was_warned = warn_of_obstacle(&recording);
    warn_of_refused_rate(&recording);
    struct child child;
    failure = start_command(&recording, &child);
    if (failure) {
        recording_remove_empty_run(&recording);
        return cannot_run(recording.command[0], failure);
    }
    /* Saving a module may pass the limit on a file's size, and our death would be the child's. */
    signal(SIGXFSZ, SIG_IGN);
    struct module_saver *saver = module_saver_start(recording.absolute_run, &recording.job);
    status = child_wait(&child);
    death_note(recording.absolute_run, child.pid, status);
    /* Whoever read our standard error may be gone, and that must not change how we end. */
    signal(SIGPIPE, SIG_IGN);
    sum_up(&recording, saver, was_warned);
    return child_imitate_end(status);
}
