#pragma once

void recorder_init_(void);
void recorder_do_work_(void);
