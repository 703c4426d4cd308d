package dev.hashring.store.memcached;

import org.jspecify.annotations.Nullable;

/** The server's response to a storage or delete command. */
enum WriteStatus {
  APPLIED(null),

  /** The item is absent, is present, or has changed, contrary to the command's condition. */
  MISMATCH(null),

  TOO_LARGE("it exceeds the server's item size limit (memcached -I)"),
  OUT_OF_MEMORY("the server is out of memory");

  /** Why the server rejected the value, or null if it did not. */
  final @Nullable String rejection;

  WriteStatus(@Nullable String rejection) {
    this.rejection = rejection;
  }

  /** Returns the status that {@code line} reports, or null if it is no response to a write. */
  static @Nullable WriteStatus parse(String line) {
    return switch (line) {
      case "STORED", "DELETED" -> APPLIED;
      case "NOT_STORED", "EXISTS", "NOT_FOUND" -> MISMATCH;
      case "SERVER_ERROR object too large for cache" -> TOO_LARGE;
      case "SERVER_ERROR out of memory storing object" -> OUT_OF_MEMORY;
      default -> null;
    };
  }
}
