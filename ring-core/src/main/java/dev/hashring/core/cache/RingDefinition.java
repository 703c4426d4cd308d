package dev.hashring.core.cache;

import static java.util.Objects.requireNonNullElse;

import dev.hashring.api.Member;
import dev.hashring.api.SettingException;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.Placement;
import dev.hashring.core.config.RingConfig;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A ring and a number of copies, in a form from which another process can rebuild them.
 *
 * @param id equal for definitions that give every key the same replicas
 * @param fingerprint the ring's fingerprint, or its placement if it has none
 * @param placement describes the hash, the circle and their options
 * @param json a ring file with that placement, or empty if it uses a plugin that is not installed
 * @param members without addresses
 * @param checksum a hash of some keys' owners, which a rebuilt ring must reproduce
 */
record RingDefinition(
    long id,
    String fingerprint,
    String placement,
    String json,
    List<Member> members,
    int copies,
    long checksum) {

  private static final int SAMPLE_KEY_COUNT = 64;

  static RingDefinition of(ConsistentHash<?> ring, int copies) {
    List<Member> members = ring.members().stream().map(member -> member.withAddress(null)).toList();
    ConsistentHash<Object> anonymous =
        ring.<Object>map(value -> value).withMembers(members, member -> member);
    String placement = describePlacement(ring.placement());
    String fingerprint = placement;
    String json = "";
    Object identity;
    try {
      fingerprint = anonymous.fingerprint();
      json = RingConfig.toJson(anonymous);
      // A fingerprint ignores the members' order wherever the circle does.
      identity = new TreeSet<>(members.stream().map(Member::name).toList());
    } catch (SettingException e) {
      identity =
          members.stream()
              .map(m -> Arrays.asList(m.name(), Double.toHexString(m.weight()), m.zone(), m.down()))
              .toList();
    }
    long checksum = computeChecksum(markAllUp(ring));
    long id = RecordCodec.hashFields(fingerprint, identity, copies, checksum);
    return new RingDefinition(id, fingerprint, placement, json, members, copies, checksum);
  }

  static String describePlacement(Placement placement) {
    return placement + " " + placement.options().asMap() + " " + placement.hashTag();
  }

  static List<Member> markAllUp(List<Member> members) {
    return members.stream().map(member -> member.withDown(false)).toList();
  }

  static ConsistentHash<?> markAllUp(ConsistentHash<?> ring) {
    return ring.<Object>map(value -> value)
        .withMembers(markAllUp(ring.members()), member -> member);
  }

  static long computeChecksum(ConsistentHash<?> ring) {
    if (ring.members().stream().noneMatch(Member::takesKeys)) {
      return 0;
    }
    return RecordCodec.hashFields(
        IntStream.range(0, SAMPLE_KEY_COUNT)
            .map(i -> ring.circle().owner(ring.placement().hash().hash("key:" + i)))
            .mapToObj(owner -> ring.members().get(owner).name())
            .toArray());
  }

  void write(DataOutputStream out) throws IOException {
    out.writeLong(id);
    RecordCodec.writeString(fingerprint, out);
    RecordCodec.writeString(placement, out);
    RecordCodec.writeString(json, out);
    RecordCodec.writeList(members, out, RingDefinition::writeMember);
    out.writeInt(copies);
    out.writeLong(checksum);
  }

  static RingDefinition read(DataInputStream in) throws IOException {
    return new RingDefinition(
        in.readLong(),
        RecordCodec.readString(in),
        RecordCodec.readString(in),
        RecordCodec.readString(in),
        RecordCodec.readList(in, RingDefinition::readMember),
        in.readInt(),
        in.readLong());
  }

  private static void writeMember(Member member, DataOutputStream out) throws IOException {
    RecordCodec.writeString(member.name(), out);
    out.writeDouble(member.weight());
    RecordCodec.writeString(requireNonNullElse(member.zone(), ""), out);
    out.writeBoolean(member.down());
  }

  private static Member readMember(DataInputStream in) throws IOException {
    Member member = Member.named(RecordCodec.readString(in)).withWeight(in.readDouble());
    String zone = RecordCodec.readString(in);
    return member.withZone(zone.isEmpty() ? null : zone).withDown(in.readBoolean());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RingDefinition that && id == that.id;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(id);
  }
}
