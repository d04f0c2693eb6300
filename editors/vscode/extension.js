// Starts `gumption lsp` for .brain files. The server does everything else.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = (context) => {
  const command = workspace.getConfiguration("gumption").get("path");
  const usable = workspace.createFileSystemWatcher("**/*.{brain,weights,fcl,fll,fis,xml}");
  context.subscriptions.push(usable);
  client = new LanguageClient(
    "gumption",
    "Gumption",
    { command, args: ["lsp"] },
    { documentSelector: [{ language: "brain" }], synchronize: { fileEvents: usable } },
  );
  return client.start();
};

exports.deactivate = () => client?.stop();
