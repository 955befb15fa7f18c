// Finds the model that a plan asks for.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/model/embedded.h"
#include "core/model/parsers.h"

namespace upres {
namespace {

struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor &) = delete;
    Descriptor &operator=(const Descriptor &) = delete;
    ~Descriptor()
    {
        if (number >= 0)
            close(number);
    }
    int number;
};

[[noreturn]] void fail_with_errno()
{
    throw Error(UPRES_ERROR_MODEL, std::generic_category().message(errno));
}

std::vector<uint8_t> read_file(const std::string &path)
{
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)); // a pipe must not hang us
    struct stat status = {};
    if (file.number < 0 || fstat(file.number, &status) != 0)
        fail_with_errno();
    if (!S_ISREG(status.st_mode))
        fail(UPRES_ERROR_MODEL, "it is not a regular file");
    if (status.st_size > UPRES_MAX_MODEL_BYTES)
        fail(UPRES_ERROR_MODEL, "it has %jd bytes, but the limit is 64 MiB",
             static_cast<intmax_t>(status.st_size));

    std::vector<uint8_t> bytes(status.st_size);
    for (size_t done = 0; done < bytes.size();) {
        const ssize_t count = read(file.number, bytes.data() + done, bytes.size() - done);
        if (count > 0)
            done += count;
        else if (count == 0)
            bytes.resize(done);
        else if (errno != EINTR)
            fail_with_errno();
    }
    return bytes;
}

} // namespace

ModelFile open_model(const Plan &plan, const std::string &family)
{
    if (plan.model_path.empty())
        return parse_model(embedded_model_for(plan, family));

    std::vector<uint8_t> bytes = read_file(plan.model_path);
    ModelFile file = parse_model({bytes.data(), bytes.size()});
    if (file.storage.empty())
        file.storage = std::move(bytes);
    if (file.field("kind") != "lutsr" && file.version() > 1)
        return file; // a graph runs at its own scale
    const Factor scale = file.scale();
    const Factor factor = choose_factor(plan, scale == three_halves);
    if (factor.value() > 1 && !(scale == factor))
        fail(UPRES_ERROR_MODEL,
             "its scale is %s, but %dx%d to %dx%d needs an x%s model; give one, or use scale=%s",
             scale.name().c_str(), plan.input.width, plan.input.height, plan.output.width, plan.output.height,
             factor.name().c_str(), scale.name().c_str());
    return file;
}

} // namespace upres
