package dev.hashring.api.internal.transport;

/** The commands of one call, which go to one server in one round trip. */
public interface ServerRequest {
  /** Returns whether the commands must not be executed twice. */
  boolean isWrite();

  /** Returns the approximate size of the commands. */
  long getRequestBytes();

  /** Returns the expected size of the reply, or 0 if it is small or unknown. */
  default long getReplyBytes() {
    return 0;
  }

  /** Returns false if the server may take milliseconds to execute the commands. */
  default boolean isFast() {
    return true;
  }
}
