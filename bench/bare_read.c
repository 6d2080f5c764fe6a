/* The floor for any analysis that reads through OTF2's library: decodes the events of a trace that
 * make_trace wrote, on one thread, and does nothing with them. Usage: bare_read ANCHOR */
#include <otf2/otf2.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* The library skips a record that has no callback, so each kind gets one. */
#define IGNORE(kind, ...)                                                                          \
    static OTF2_CallbackCode on_##kind(OTF2_LocationRef location, OTF2_TimeStamp time,             \
                                       uint64_t position, void *data,                              \
                                       OTF2_AttributeList *attributes, ##__VA_ARGS__)              \
    {                                                                                              \
        return OTF2_CALLBACK_SUCCESS;                                                              \
    }

#define MESSAGE uint32_t peer, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes
#define KINDS(X)                                                                                   \
    X(Enter, OTF2_RegionRef region)                                                                \
    X(Leave, OTF2_RegionRef region)                                                                \
    X(MpiSend, MESSAGE)                                                                            \
    X(MpiRecv, MESSAGE)                                                                            \
    X(MpiIsend, MESSAGE, uint64_t request)                                                         \
    X(MpiIrecv, MESSAGE, uint64_t request)                                                         \
    X(MpiIsendComplete, uint64_t request)                                                          \
    X(MpiIrecvRequest, uint64_t request)                                                           \
    X(MpiCollectiveBegin)                                                                          \
    X(MpiCollectiveEnd, OTF2_CollectiveOp operation, OTF2_CommRef communicator, uint32_t root,     \
      uint64_t sent, uint64_t received)

KINDS(IGNORE)

int main(int argc, char **argv)
{
    OTF2_Reader *reader = argc == 2 ? OTF2_Reader_Open(argv[1]) : NULL;
    uint64_t locations, events;
    if (!reader || OTF2_Reader_SetSerialCollectiveCallbacks(reader) ||
        OTF2_Reader_GetNumberOfLocations(reader, &locations))
        return 1;
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
#define SUBSCRIBE(kind, ...) OTF2_EvtReaderCallbacks_Set##kind##Callback(callbacks, on_##kind);
    KINDS(SUBSCRIBE)
    for (uint64_t location = 0; location < locations; location++)
        OTF2_Reader_SelectLocation(reader, location);
    OTF2_Reader_OpenEvtFiles(reader);
    for (uint64_t location = 0; location < locations; location++) {
        OTF2_EvtReader *one = OTF2_Reader_GetEvtReader(reader, location);
        if (!one || OTF2_Reader_RegisterEvtCallbacks(reader, one, callbacks, NULL) ||
            OTF2_Reader_ReadAllLocalEvents(reader, one, &events))
            return 1;
        OTF2_Reader_CloseEvtReader(reader, one);
    }
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return OTF2_Reader_Close(reader) != OTF2_SUCCESS;
}
