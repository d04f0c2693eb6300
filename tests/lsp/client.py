"""pygls's client, joined to a real `gumption lsp` by its standard input and output."""

import asyncio
import sys
from collections import defaultdict

from lsprotocol import converters, types
from pygls.lsp.client import LanguageClient

PATIENCE = 60  # seconds
_CONVERTER = converters.get_converter()


class Editor:
    """It counts in UTF-16, as the protocol does by default."""

    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self.client = LanguageClient("tests", "1")
        self.texts, self.versions = {}, defaultdict(int)
        self.published = defaultdict(asyncio.Queue)

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def _(params):
            self.published[params.uri].put_nowait(params)

        self.wait(self.client.start_io(sys.executable, "-m", "gumption", "lsp"))
        self.wait(self.client.initialize_async(types.InitializeParams(types.ClientCapabilities())))
        self.client.initialized(types.InitializedParams())

    def wait(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, PATIENCE))

    def quit(self):
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        self.wait(self.client.stop())
        self.loop.close()

    def type(self, uri, text):
        """Open a file with this text, or replace its text."""
        self.versions[uri] += 1
        version = self.versions[uri]
        if uri in self.texts:
            change = types.TextDocumentContentChangeWholeDocument(text)
            changed = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(changed, [change])
            )
        else:
            opened = types.TextDocumentItem(uri, "brain", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(opened))
        self.texts[uri] = text

    def close(self, uri):
        del self.texts[uri]
        closed = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        self.client.text_document_did_close(closed)

    def next_report(self, uri):
        return self.wait(self.published[uri].get())

    def diagnostics(self, uri):
        """The next that are published for the latest text."""
        while (report := self.next_report(uri)).version != self.versions[uri]:
            pass
        return list(report.diagnostics)

    def ask(self, method, uri, where=None, **params):
        """`where` is a piece of the text, with | for the caret."""
        params["textDocument"] = {"uri": uri}
        if where:
            text = self.texts[uri]
            start = text.index(where.replace("|", ""))
            *above, before = text[: start + where.index("|")].split("\n")
            params["position"] = {
                "line": len(above),
                "character": len(before.encode("utf-16-le")) // 2,
            }

        method = f"textDocument/{method}"
        typed = _CONVERTER.structure(params, types.METHOD_TO_TYPES[method][2])

        async def request():
            return await self.client.protocol.send_request_async(method, typed)

        return self.wait(request())


def spanned(text, span):
    line = text.split("\n")[span.start.line].encode("utf-16-le")
    return line[2 * span.start.character : 2 * span.end.character].decode("utf-16-le")


def edited(text, edits):
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    for edit in sorted(edits, key=lambda edit: -edit.range.start.character):
        start, end, new = edit.range.start, edit.range.end, edit.new_text.encode("utf-16-le")
        line = lines[start.line]
        lines[start.line] = line[: 2 * start.character] + new + line[2 * end.character :]
    return "\n".join(line.decode("utf-16-le") for line in lines)
