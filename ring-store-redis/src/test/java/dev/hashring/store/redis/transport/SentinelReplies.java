package dev.hashring.store.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds reports from the replies of one of three Sentinels. Servers differ only by port. */
final class SentinelReplies {
  private SentinelReplies() {}

  static ServerAddress toAddress(int port) {
    return new ServerAddress("127.0.0.1", port);
  }

  /** Returns a report on a healthy primary. */
  static SentinelReport createReport(int primaryPort, long configEpoch, String... replicas) {
    return parseReport(
        primaryPort, "port " + primaryPort + " flags master config-epoch " + configEpoch, replicas);
  }

  /**
   * Returns a report that was requested at time 0. Each description has field names and values,
   * separated by spaces.
   */
  static SentinelReport parseReport(int announcedPort, String primary, String... replicas) {
    return SentinelReport.parse(
        List.of(
            encodeWords("127.0.0.1 " + announcedPort),
            encodeWords("ip 127.0.0.1 down-after-milliseconds 2000 " + primary),
            Stream.of(replicas)
                .map(
                    replica ->
                        encodeWords("ip 127.0.0.1 flags slave master-host 127.0.0.1 " + replica))
                .toList(),
            IntStream.range(0, 2)
                .mapToObj(i -> encodeWords("ip 127.0.0.1 port 1 runid peer" + i))
                .toList(),
            "id".getBytes(UTF_8)),
        0);
  }

  static SentinelView combineReports(SentinelView previous, SentinelReport... reports) {
    return SentinelView.combine(previous, List.of(reports), List.of(reports));
  }

  private static List<byte[]> encodeWords(String words) {
    return Stream.of(words.split(" ")).map(word -> word.getBytes(UTF_8)).toList();
  }
}
