package dev.hashring.core.migration;

import dev.hashring.api.FencedNode.Usage;
import dev.hashring.api.RemediationHint;
import dev.hashring.api.StoreException;
import java.util.Locale;
import java.util.OptionalLong;

/** Checks that a migration fits within a server's memory limit. */
public final class MemoryHeadroom {
  /** A twentieth of the limit is reserved for clients' writes and buffers. */
  private static final int RESERVE_DIVISOR = 20;

  private MemoryHeadroom() {}

  /**
   * Returns the free memory that a server needs before a migration starts: {@code importBytes}, its
   * largest request, which takes memory while it arrives, and twice the reserve.
   */
  public static long computeRequiredBytes(Usage usage, long importBytes, long maxValueBytes) {
    long maxRequestBytes =
        Math.min(importBytes, Math.max(MigrationBatches.MAX_BYTES, maxValueBytes));
    return importBytes == 0 ? 0 : importBytes + maxRequestBytes + 2 * computeReserveBytes(usage);
  }

  /** Returns how far a server is below its limit, if it has one. */
  public static OptionalLong computeFreeBytes(Usage usage) {
    return usage.limitBytes().stream()
        .map(limit -> Math.max(0, limit - usage.usedBytes().orElse(0)))
        .findAny();
  }

  /** Rejects a migration unless a server has {@code requiredBytes} free. */
  public static void requireToStart(String node, Usage usage, long requiredBytes) {
    // A quarter more covers the reserve, which grows with the limit, and concurrent writes.
    long limitMegabytes = (((usage.usedBytes().orElse(0) + requiredBytes) * 5 / 4) >> 20) + 1;
    requireFree(
        node,
        usage,
        requiredBytes,
        "for this migration",
        "Nothing was changed. Raise its limit by running this there: CONFIG SET maxmemory "
            + limitMegabytes
            + "mb");
  }

  /** Stops a migration unless a server has memory for one more request, beside its reserve. */
  public static void requireToContinue(String node, Usage usage, long requestBytes) {
    requireFree(
        node,
        usage,
        requestBytes + computeReserveBytes(usage),
        "to continue the migration",
        "Nothing was evicted. Raise its maxmemory by the amount that a dry run shows");
  }

  private static void requireFree(
      String node, Usage usage, long requiredBytes, String purpose, String instruction) {
    long freeBytes = computeFreeBytes(usage).orElse(Long.MAX_VALUE);
    if (requiredBytes > freeBytes) {
      throw new StoreException(
              String.format(
                  Locale.ROOT,
                  "node \"%s\" needs %.1f MB %s, and has %.1f MB free",
                  node,
                  requiredBytes / 0x1p20,
                  purpose,
                  freeBytes / 0x1p20))
          .withHints(RemediationHint.of(instruction));
    }
  }

  private static long computeReserveBytes(Usage usage) {
    return usage.limitBytes().orElse(0) / RESERVE_DIVISOR;
  }
}
