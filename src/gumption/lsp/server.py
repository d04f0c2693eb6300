"""The Language Server Protocol's requests and notifications, over standard input and output."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from gumption import __version__
from gumption.formats.brain.tokens import Token
from gumption.lsp import completion, hover, problems, rename
from gumption.lsp.definitions import Definition, Section
from gumption.lsp.documents import Document
from gumption.lsp.index import Index
from gumption.support import limits
from gumption.support.errors import BrainError, Place, Source
from gumption.support.text import read_text

_GATHERING = 0.002  # seconds, in which edits that queued up behind a slow read replace each other
_PAUSE = 0.3  # seconds without an edit before `check` starts

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "finding": types.DiagnosticSeverity.Information,
}
# The protocol's name for each kind of definition, among its symbols and its completions alike.
_KINDS = {
    **dict.fromkeys(("term", "option", "state", "node"), "EnumMember"),
    **dict.fromkeys(("rules", "table", "chunk", "net"), "Method"),
    **dict.fromkeys(("tree", "subtree"), "Class"),
    **dict.fromkeys(("use", "brain"), "Module"),
    **dict.fromkeys(("input", "built-in"), "Field"),
    **dict.fromkeys(("test", "never", "action"), "Event"),
    **dict.fromkeys(("states", "options"), "Enum"),
    "each": "Struct",
    "slot": "Interface",
    "output": "Property",
    "param": "Constant",
    "function": "Function",
    "keyword": "Keyword",
}


class Server(LanguageServer):
    def __init__(self) -> None:
        whole_text = types.TextDocumentSyncKind.Full
        super().__init__("gumption", __version__, text_document_sync_kind=whole_text)
        self.documents: dict[str, Document] = {}
        self.was_shut_down = False
        self._reports: dict[str, asyncio.Task[None]] = {}
        self._checking = asyncio.Lock()  # one process at a time, however many files are open

    def update(self, uri: str, text: str, version: int) -> None:
        self.forget(uri)
        document = Document(uri, text, version, self.workspace.position_codec)
        self.documents[uri] = document
        self._reports[uri] = asyncio.create_task(self._report(document))

    def update_users(self, saved: str | None = None) -> None:
        """Read again the open brains that name other files, since one of those has changed."""
        for document in list(self.documents.values()):
            if document.uri != saved and document.index.files:
                self.update(document.uri, document.text, document.version)

    def forget(self, uri: str) -> None:
        self.documents.pop(uri, None)
        if report := self._reports.pop(uri, None):
            report.cancel()

    def report_server_error(self, error: Exception, source: type[Exception]) -> None:
        if not isinstance(error, JsonRpcException):  # the editor shows a refusal by itself
            super().report_server_error(error, source)  # type: ignore[arg-type]

    async def _report(self, document: Document) -> None:
        """Errors and warnings at once, and findings later. The next edit cancels this."""
        await asyncio.sleep(_GATHERING)
        if document.is_view and document.index.files:  # whose own revisions are not at hand
            self._publish(document, [])
            return
        found = problems.load_problems(document.source)
        self._publish(document, found)
        if all(problem.severity != "error" for problem in found):
            await asyncio.sleep(_PAUSE)
            async with self._checking:
                found += await problems.findings(document.source)
            self._publish(document, found)

    def _publish(self, document: Document, found: list[problems.Problem]) -> None:
        diagnostics = [_diagnostic(document, problem) for problem in found]
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
        )

    def users_of(self, document: Document) -> Iterator[Index]:
        """The brains that `use` this one, among those open, beside it or in the workspace."""
        own = Path(document.source.path).resolve()
        edited = [each.source for each in self.documents.values() if not each.is_view]
        sources = {Path(source.path).resolve(): source for source in edited}
        roots = [to_fs_path(uri) for uri in self.workspace.folders] or [self.workspace.root_path]
        below = (path for root in roots if root for path in Path(root).rglob("*.brain"))
        for path in {path.resolve() for path in (*own.parent.glob("*.brain"), *below)}:
            with suppress(BrainError, OSError):
                if path not in sources and path.is_file():
                    sources[path] = Source(str(path), read_text(path, limit=limits.FILE_BYTES))
        used = [own]
        for file in used:  # which grows, since a user's users see the names too
            for path, source in sources.items():
                index = Index(source) if path not in used and file.name in source.text else None
                if index and any(named.resolve() == file for named in index.files.values()):
                    used.append(path)
                    yield index

    def word_at(self, uri: str, position: types.Position) -> tuple[Document, Token | None]:
        if uri not in self.documents:
            raise JsonRpcException(f"{uri} is not open", types.ErrorCodes.InvalidParams)
        document = self.documents[uri]
        return document, document.index.token_at(*document.line_and_column(position))


server = Server()


def _diagnostic(document: Document, problem: problems.Problem) -> types.Diagnostic:
    related = None
    if problem.origin:
        location = document.location_of(problem.origin)
        related = [types.DiagnosticRelatedInformation(location, "in the used file")]
    return types.Diagnostic(
        range=document.range_of(problem.place),
        message=problem.message,
        severity=_SEVERITIES[problem.severity],
        code=problem.kind,
        source="gumption",
        related_information=related,
    )


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: types.DidOpenTextDocumentParams) -> None:
    opened = params.text_document
    server.update(opened.uri, opened.text, opened.version)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    text = server.workspace.get_text_document(uri).source
    server.update(uri, text, params.text_document.version)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(params: types.DidSaveTextDocumentParams) -> None:
    server.update_users(params.text_document.uri)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _files_changed(params: types.DidChangeWatchedFilesParams) -> None:
    server.update_users()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.forget(uri)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


@server.feature(types.SHUTDOWN)
def _shut_down(params: None) -> None:
    server.was_shut_down = True
    for uri in list(server.documents):
        server.forget(uri)


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["."]))
def _complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    document, _ = server.word_at(params.text_document.uri, params.position)
    typed, found = completion.complete(document.index, *document.line_and_column(params.position))
    replaced, is_quoted = document.range_of(typed), typed.text.startswith('"', typed.column - 1)
    return [
        types.CompletionItem(
            label=each.text,
            kind=types.CompletionItemKind[_KINDS.get(each.kind, "Variable")],
            detail=each.detail or None,
            sort_text=f"{rank:05}",
            filter_text=each.text if is_quoted else each.text.strip('"'),
            text_edit=types.TextEdit(replaced, each.text),
        )
        for rank, each in enumerate(found)
    ]


@server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(params: types.HoverParams) -> types.Hover | None:
    document, token = server.word_at(params.text_document.uri, params.position)
    if not token or not (text := hover.hover(document.index, token)):
        return None
    content = types.MarkupContent(types.MarkupKind.Markdown, text)
    return types.Hover(content, document.range_of(document.index.place(token)))


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(params: types.DefinitionParams) -> types.Location | None:
    document, token = server.word_at(params.text_document.uri, params.position)
    if token and (path := document.index.files.get(token)) and path.is_file():
        return document.location_of(Place(Source(str(path), ""), 1))
    definition = document.index.references.get(token) if token else None
    return document.location_of(definition.place) if definition else None


@server.feature(types.TEXT_DOCUMENT_REFERENCES)
def _references(params: types.ReferenceParams) -> list[types.Location]:
    document, token = server.word_at(params.text_document.uri, params.position)
    index = document.index
    if not token or not (definition := index.references.get(token)):
        return []
    places = map(index.place, rename.occurrences(index, definition))
    with_own = params.context.include_declaration
    return [document.location_of(at) for at in places if with_own or at != definition.place]


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except rename.Refusal as refusal:
        raise JsonRpcException(str(refusal), types.LSPErrorCodes.RequestFailed) from None


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def _prepare_rename(params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
    document, token = server.word_at(params.text_document.uri, params.position)
    if not token:
        return None
    with _refusals():
        name = rename.renamable(document.index, token).name
    return types.PrepareRenamePlaceholder(document.range_of(document.index.place(token)), name)


@server.feature(types.TEXT_DOCUMENT_RENAME)
def _rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
    document, token = server.word_at(params.text_document.uri, params.position)
    if not token:
        return None
    index = document.index
    with _refusals():
        texts = rename.rename(index, token, params.new_name, server.users_of(document))
    edits = [types.TextEdit(document.range_of(index.place(t)), text) for t, text in texts.items()]
    return types.WorkspaceEdit(changes={document.uri: edits})


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _outline(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    document, _ = server.word_at(params.text_document.uri, types.Position(0, 0))

    def symbol(definition: Definition) -> types.DocumentSymbol:
        name = definition.name if definition.name.strip() else definition.kind
        kind = types.SymbolKind[_KINDS.get(definition.kind, "Variable")]
        at = document.range_of(definition.place)
        return types.DocumentSymbol(name, kind, at, at, detail=definition.kind)

    def block_of(section: Section) -> types.DocumentSymbol:
        block = symbol(section.definition)
        ends = section.heading.token, section.statements[-1].tokens[-1]
        first, last = (document.range_of(document.index.place(token)) for token in ends)
        block.range = types.Range(first.start, last.end)
        inner = dict.fromkeys(section.introduced.values())
        block.children = [symbol(each) for each in inner if each is not section.definition]
        return block

    outline: list[types.DocumentSymbol] = []
    for section in document.index.sections:
        if section.parent:
            each, block = outline[-1], block_of(section)
            each.children = [*(each.children or ()), block]
            each.range = types.Range(each.range.start, block.range.end)
        elif section.keyword != "version":
            outline.append(block_of(section))
    return outline
