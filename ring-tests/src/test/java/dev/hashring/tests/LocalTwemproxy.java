package dev.hashring.tests;

import dev.hashring.servers.LocalServer;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A twemproxy process. {@link #port()} serves statistics; each pool listens on its own port. */
final class LocalTwemproxy extends LocalServer {
  LocalTwemproxy(Path config) {
    super(
        "twemproxy",
        "run, rabbit run",
        (port, directory) ->
            Stream.of(
                    "nutcracker",
                    "-c",
                    config,
                    "-a",
                    HOST,
                    "-s",
                    port,
                    "-o",
                    directory.resolve("log"))
                .map(Object::toString)
                .toList());
  }
}
