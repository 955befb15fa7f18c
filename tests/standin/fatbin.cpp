// A fatbin is a header and a row of entries, each a header and then PTX or a cubin. A cubin is an ELF file,
// with sections named after each kernel. NVIDIA documents none of this: test_driver.py checks it against
// sample.cu.
#include "tests/standin/fatbin.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <tuple>

namespace standin {
namespace {

constexpr uint32_t fatbin_magic = 0xba55ed50;

struct FatbinHeader {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
};

struct EntryHeader {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t body_bytes;
    uint32_t unused[3];
    int32_t architecture;
    uint32_t name_offset, name_bytes;
    uint64_t flags;
};

// A record of a section .nv.info.KERNEL.
struct Attribute {
    uint8_t format, name;
    uint16_t value; // or the number of bytes that follow
};

constexpr uint16_t kind_cubin = 2;
constexpr uint64_t flag_one_architecture = 1 << 20; // as in sm_90a
constexpr uint8_t format_sized = 4;
constexpr uint8_t attribute_max_threads = 0x05, attribute_parameter_bytes = 0x19;
// From sm_90, a kernel's section of shared memory begins with the driver's part, which no limit counts.
constexpr size_t reserved_shared_bytes = 1024;

template <typename T>
T read(const char *bytes)
{
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

void read_attributes(const char *at, const char *end, KernelFacts &facts)
{
    while (at < end) {
        const auto attribute = read<Attribute>(at);
        at += sizeof attribute;
        if (attribute.name == attribute_parameter_bytes)
            facts.parameter_bytes = attribute.value;
        if (attribute.name == attribute_max_threads)
            facts.max_threads = read<uint32_t>(at) * read<uint32_t>(at + 4) * read<uint32_t>(at + 8);
        if (attribute.format == format_sized)
            at += attribute.value;
    }
}

std::map<std::string, KernelFacts> read_kernels(const char *elf, int architecture)
{
    const auto header = read<Elf64_Ehdr>(elf);
    const auto section = [&](size_t index) {
        return read<Elf64_Shdr>(elf + header.e_shoff + index * header.e_shentsize);
    };
    std::map<std::string, Elf64_Shdr> sections;
    for (size_t index = 0; index < header.e_shnum; index++)
        sections[elf + section(header.e_shstrndx).sh_offset + section(index).sh_name] = section(index);

    const std::string prefix = ".nv.info.";
    std::map<std::string, KernelFacts> kernels;
    for (const auto &[title, info] : sections) {
        if (title.compare(0, prefix.size(), prefix) != 0)
            continue;
        const std::string name = title.substr(prefix.size());
        KernelFacts &facts = kernels[name];
        read_attributes(elf + info.sh_offset, elf + info.sh_offset + info.sh_size, facts);
        if (const auto shared = sections.find(".nv.shared." + name); shared != sections.end()) {
            const size_t bytes = shared->second.sh_size;
            facts.static_shared_bytes =
                bytes - (architecture >= 90 ? std::min(bytes, reserved_shared_bytes) : 0);
        }
    }
    return kernels;
}

bool runs_on(const EntryHeader &entry, int capability)
{
    if (entry.flags & flag_one_architecture)
        return entry.architecture == capability;
    return entry.architecture / 10 == capability / 10 && entry.architecture <= capability;
}

} // namespace

bool is_fatbin(const void *image)
{
    return read<uint32_t>(static_cast<const char *>(image)) == fatbin_magic;
}

std::optional<Cubin> read_fatbin(const void *image, int capability)
{
    const auto merit = [&](const EntryHeader &entry) {
        return std::tuple(runs_on(entry, capability), entry.architecture <= capability,
                          -std::abs(entry.architecture - capability));
    };
    const auto header = read<FatbinHeader>(static_cast<const char *>(image));
    const char *at = static_cast<const char *>(image) + header.header_bytes;
    const char *elf = nullptr;
    EntryHeader best{};
    for (const char *end = at + header.body_bytes; at < end;) {
        const auto entry = read<EntryHeader>(at);
        const char *body = at + entry.header_bytes;
        const bool is_readable = entry.kind == kind_cubin && std::memcmp(body, ELFMAG, SELFMAG) == 0;
        if (is_readable && (!elf || merit(entry) > merit(best))) {
            best = entry;
            elf = body;
        }
        at = body + entry.body_bytes;
    }
    if (!elf)
        return {};
    return Cubin{best.architecture, runs_on(best, capability), read_kernels(elf, best.architecture)};
}

} // namespace standin
