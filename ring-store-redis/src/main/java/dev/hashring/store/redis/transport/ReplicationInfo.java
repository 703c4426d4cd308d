package dev.hashring.store.redis.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static redis.clients.jedis.Protocol.Command.INFO;

import java.util.HashMap;
import java.util.Map;

/**
 * The replication section of a server's INFO. It is parsed for every pipeline, so it uses no
 * regular expression.
 *
 * @param isPrimary whether the server has the role of a primary
 * @param offset the length of its replication stream
 * @param acknowledgedOffsets by resolved address, the offset that each connected replica has
 *     acknowledged: {@link #SYNCING} during its full synchronization, and then 0 until it has
 *     loaded the data
 */
record ReplicationInfo(
    boolean isPrimary, long offset, Map<ServerAddress, Long> acknowledgedOffsets) {
  static final long SYNCING = -1;

  static final RedisCommand QUERY = RedisCommand.of(INFO).add("replication");

  static ReplicationInfo parse(byte[] reply) {
    String info = new String(reply, UTF_8);
    Map<ServerAddress, Long> acknowledgedOffsets = new HashMap<>();
    // A replica's line is slave0:ip=HOST,port=PORT,state=STATE,offset=OFFSET,lag=SECONDS. One that
    // has reconnected can have two lines, of which the later is current.
    for (int start = info.indexOf(":ip="); start >= 0; start = info.indexOf(":ip=", start + 1)) {
      ServerAddress replica =
          new ServerAddress(
              extractValue(info, start, ":ip=", ','),
              Integer.parseInt(extractValue(info, start, ",port=", ',')));
      acknowledgedOffsets.put(
          replica.resolve(),
          extractValue(info, start, ",state=", ',').equals("online")
              ? Long.parseLong(extractValue(info, start, ",offset=", ','))
              : SYNCING);
    }
    return new ReplicationInfo(
        info.contains("\nrole:master"),
        Long.parseLong(extractValue(info, 0, "\nmaster_repl_offset:", '\r')),
        acknowledgedOffsets);
  }

  private static String extractValue(String info, int fromIndex, String label, char terminator) {
    int start = info.indexOf(label, fromIndex) + label.length();
    return info.substring(start, info.indexOf(terminator, start));
  }
}
