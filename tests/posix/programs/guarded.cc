// Two threads sleep under one std::mutex.
#include <mutex>
#include <thread>

int main()
{
    std::mutex mutex;
    auto work = [&] {
        std::lock_guard<std::mutex> guard(mutex);
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    };
    std::thread first(work), second(work);
    first.join();
    second.join();
}
