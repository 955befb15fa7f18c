// A twin whose threads cannot start.
#include <pthread.h>

#include "tests/unit/harness/filter.h"

using namespace test;

HOST_TEST(threads, that_cannot_start_are_reported_with_the_remedy)
{
    pthread_attr_t usual, impossible;
    EXPECT(!pthread_getattr_default_np(&usual) && !pthread_attr_init(&impossible));
    EXPECT(!pthread_attr_setstacksize(&impossible, size_t{1} << 60)); // more than there are addresses
    EXPECT(!pthread_setattr_default_np(&impossible));

    const Job job(UPRES_LUTSR, UPRES_PRESET_FAST, format("gray", 4, 4), 2);
    UpresDevice threaded = device;
    threaded.threads = 3;
    Filter(threaded, job, UPRES_ERROR_MEMORY).log.expect_error({"1 of 3 threads", "ulimit", "fewer"});
    threaded.threads = 1;
    expect_close(run(threaded, job, flat(job.input, {90})), flat(job.output, {90}));

    pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&impossible);
}
