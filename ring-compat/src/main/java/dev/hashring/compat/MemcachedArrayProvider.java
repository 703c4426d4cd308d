package dev.hashring.compat;

import com.google.auto.service.AutoService;
import dev.hashring.api.Circle;
import dev.hashring.api.CircleProvider;
import dev.hashring.api.HashFunction;
import dev.hashring.api.Member;
import dev.hashring.api.Options;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * The default locators of spymemcached ({@code ArrayModNodeLocator}) and xmemcached ({@code
 * ArrayMemcachedSessionLocator}).
 */
@AutoService(CircleProvider.class)
public final class MemcachedArrayProvider extends CompatibleProvider {
  /** Called by the service loader. */
  public MemcachedArrayProvider() {
    super("memcached-array", new StringHashCode(), Map.of());
  }

  @Override
  public void checkMembers(List<Member> members, Options options) {
    requirePositiveIntegerWeights(members);
  }

  // A server that is down keeps its entry, which the next server that is up serves.
  @Override
  public Circle create(List<Member> members, HashFunction hash, Options options) {
    int[] memberIndexes = new int[members.size()];
    int nextUpIndex = ListOrder.sortActiveIndexes(members, Comparator.naturalOrder())[0];
    for (int i = members.size() - 1; i >= 0; i--) {
      nextUpIndex = members.get(i).down() ? nextUpIndex : i;
      memberIndexes[i] = nextUpIndex;
    }
    return new ModulaCircle(
        memberIndexes, members.stream().mapToLong(member -> (long) member.weight()).toArray());
  }
}
