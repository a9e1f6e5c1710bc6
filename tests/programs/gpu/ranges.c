/* Marks ranges through the real NVTX header, in each way that Rubato taps. It needs no GPU. */
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

#define NAMED(type, member, text)                                                                 \
    (&(nvtxEventAttributes_t){NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE, .messageType = (type), \
                              .message.member = (text)})
#define PLAIN(text) NAMED(NVTX_MESSAGE_TYPE_ASCII, ascii, text)

int main(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    nvtxStringHandle_t text = nvtxDomainRegisterStringA(domain, "registered");
    for (int i = 0; i < 3; i++) {
        printf("%d\n", nvtxRangePushA("pushed"));
        nvtxDomainRangePushEx(domain, NAMED(NVTX_MESSAGE_TYPE_REGISTERED, registered, text));
        nvtxRangePop();
        nvtxRangePushEx(PLAIN("described"));
        nvtxDomainRangePop(domain);
        nvtxRangePop();
        nvtxRangeEnd(nvtxRangeStartA("started"));
        nvtxRangeEnd(nvtxRangeStartEx(PLAIN("started")));
        nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, PLAIN("started")));
    }
    return 0;
}
#endif
