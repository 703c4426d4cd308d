package dev.hashring.api;

/**
 * Selects the part of a key that is hashed, so that related keys share a member.
 *
 * <p>Equivalent rules should be {@code equals}: only then is a plan between their rings exact.
 */
@FunctionalInterface
public interface TagRule {
  /** Returns the hash of the key's tag, or of the whole key if it has none. */
  long hash(HashFunction hash, byte[] bytes, int offset, int length);

  /**
   * Returns the rule of Redis Cluster: the tag lies between the first {@code open} and the next
   * {@code close}, and an empty tag counts as none. Both are ASCII characters.
   */
  static TagRule between(char open, char close) {
    return new DelimitedTag(open, close);
  }
}
