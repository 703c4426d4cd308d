package dev.hashring.core.reshard;

import dev.hashring.api.RemediationHint;
import dev.hashring.api.TransferNode.Status;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The state that a reshard stores on each server until it has finished.
 *
 * @param isMigrating whether the migration may have started, in which case every server has a
 *     checkpoint; stored as {@code moving} or {@code still}
 * @param ringFingerprints both rings' fingerprints, sorted so that the reverse reshard matches
 * @param persistentKeyCount the cluster's number of keys without a TTL before the migration
 * @param runId the server's run id when the checkpoint was written
 * @param clientWriteCount the number of client writes to that process
 * @param evictedKeyCount the number of keys that the process had evicted; empty in format 1
 * @param attemptId distinguishes the checkpoints of different reshard runs
 * @param resumeCommand the command line that resumes the reshard
 */
record Checkpoint(
    boolean isMigrating,
    String ringFingerprints,
    long persistentKeyCount,
    String runId,
    long clientWriteCount,
    OptionalLong evictedKeyCount,
    String attemptId,
    String resumeCommand) {
  private static final Pattern FORMAT =
      Pattern.compile(
          "(?s)(?:1|2 (\\d{1,18})) (moving|still) (\\S+) (\\d{1,18}) (\\S*) (\\d{1,18}) (\\S+) (.*)");

  /** Parses the checkpoint that {@code server} had when this run began, if any. */
  static Optional<Checkpoint> parseInitial(ReshardServer server) {
    if (server.initialStatus.note().isEmpty()) {
      return Optional.empty();
    }
    Matcher fields = FORMAT.matcher(server.initialStatus.note());
    if (!fields.matches()) {
      throw server.createException(
          "has a reshard checkpoint in a format that this version cannot read",
          RemediationHint.of("Finish the reshard with the version that last ran it"));
    }
    return Optional.of(
        new Checkpoint(
            fields.group(2).equals("moving"),
            fields.group(3),
            Long.parseLong(fields.group(4)),
            fields.group(5),
            Long.parseLong(fields.group(6)),
            Stream.ofNullable(fields.group(1)).mapToLong(Long::parseLong).findAny(),
            fields.group(7),
            fields.group(8)));
  }

  /** Returns whether a client has written since this checkpoint. A restart resets the count. */
  boolean hasClientWritesSince(Status current) {
    return current.clientWrites() != (current.process().equals(runId) ? clientWriteCount : 0);
  }

  /** Returns the number of evictions since this checkpoint that {@code current} shows. */
  long countEvictionsSince(Status current) {
    return current.process().equals(runId)
        ? ReshardServer.countEvictions(evictedKeyCount.orElse(current.evictedKeys()), current)
        : current.evictedKeys();
  }

  /** Returns the stored form, in format 2. */
  String toStoredString() {
    return String.join(
        " ",
        "2",
        Long.toString(evictedKeyCount.orElseThrow()),
        isMigrating ? "moving" : "still",
        ringFingerprints,
        Long.toString(persistentKeyCount),
        runId,
        Long.toString(clientWriteCount),
        attemptId,
        resumeCommand);
  }
}
