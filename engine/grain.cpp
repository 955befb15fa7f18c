// The grain table functions of upres.h.
#include "engine/grain.h"

#include "engine/boundary.h"

using namespace upres;

UpresStatus upres_grain_table_create(const UpresDevice *device, const char *path, UpresGrainTable **table)
{
    return guarded(log_of(device), [&] {
        if (!table)
            fail(UPRES_ERROR_ARGUMENT, "upres_grain_table_create() needs somewhere to put the table");
        *table = nullptr;
        *table = new UpresGrainTable{grain::TableFile(path), std::make_shared<grain::Table>()};
        return UPRES_OK;
    });
}

UpresStatus upres_grain_table_write(const UpresDevice *device, const UpresGrainTable *table)
{
    return guarded(log_of(device), [&] {
        if (!table)
            fail(UPRES_ERROR_ARGUMENT, "upres_grain_table_write() needs a table");
        table->file.write(table->table->text());
        return UPRES_OK;
    });
}

void upres_grain_table_destroy(UpresGrainTable *table)
{
    delete table;
}
