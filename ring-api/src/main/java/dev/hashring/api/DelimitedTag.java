package dev.hashring.api;

/** The rule of {@link TagRule#between}. */
record DelimitedTag(char open, char close) implements TagRule {
  @Override
  public long hash(HashFunction hash, byte[] bytes, int offset, int length) {
    int limit = offset + length;
    int start = findDelimiter(open, bytes, offset, limit) + 1;
    int end = findDelimiter(close, bytes, start, limit);
    return start < end && end < limit
        ? hash.hash(bytes, start, end - start)
        : hash.hash(bytes, offset, length);
  }

  private static int findDelimiter(char delimiter, byte[] bytes, int from, int limit) {
    for (int i = from; i < limit; i++) {
      if (bytes[i] == delimiter) {
        return i;
      }
    }
    return limit;
  }
}
