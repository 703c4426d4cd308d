package dev.hashring.servers;

import java.util.stream.Stream;

/** A temporary memcached server for examples, tests and benchmarks. */
public final class LocalMemcached extends LocalServer {
  public static final String PROGRAM = "memcached";

  /** Starts a server with additional command-line {@code options}, and waits until it listens. */
  public LocalMemcached(String... options) {
    super(
        "memcached",
        "TCP INET: ",
        (port, directory) -> {
          // memcached writes its port to this file once it listens, and otherwise prints nothing.
          String portFileVariable = "MEMCACHED_PORT_FILENAME=" + directory.resolve("log");
          String user = System.getProperty("user.name");
          return Stream.concat(
                  Stream.of(
                      "env", portFileVariable, PROGRAM, "-l", HOST, "-p", "" + port, "-u", user),
                  Stream.of(options))
              .toList();
        });
  }
}
