// A second real program to reorder, unlike Clang in language, compiler and size: a document
// converter on Debian's static MuPDF. Usage: convert INPUT OUTPUT [WRITER_OPTIONS]
#include <mupdf/fitz.h>

static void convert(fz_context *context, const char *from, const char *to, const char *options)
{
    fz_register_document_handlers(context);
    fz_document *document = fz_open_document(context, from);
    fz_document_writer *writer = fz_new_document_writer(context, to, NULL, options);
    fz_write_document(context, writer, document);
    fz_close_document_writer(context, writer);
    fz_drop_document_writer(context, writer);
    fz_drop_document(context, document);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    fz_context *context = fz_new_context(NULL, NULL, FZ_STORE_DEFAULT);
    convert(context, argv[1], argv[2], argc > 3 ? argv[3] : ""); // a failure ends the process
    fz_drop_context(context);
    return 0;
}
