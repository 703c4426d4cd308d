package dev.hashring.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hashring.cli.report.Numbers;
import dev.hashring.core.config.RingConfig;
import dev.hashring.core.store.ConsistentHashNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/** The subcommands of {@code ring store} that read, write and list keys. */
final class DataCommands {
  private DataCommands() {}

  @Command(
      name = "put",
      description = "Store a value.",
      footer = "%nExample:%n  ring store put -c ring.json --ttl 60 user:42 Ada")
  static final class Put extends StoreCommand {
    @Mixin TtlOption ttl = new TtlOption();

    @Parameters(index = "0", paramLabel = "KEY")
    String key = "";

    @Parameters(index = "1", paramLabel = "VALUE")
    String value = "";

    Put(CommandContext context) {
      super(context);
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      ttl.putAll(store, Map.of(key, value.getBytes(UTF_8)));
      return Main.EXIT_SUCCESS;
    }
  }

  @Command(
      name = "get",
      description = "Print a key's value and a newline; exit with 1 if it has none.",
      footer = "%nExample:%n  ring store get -c ring.json user:42")
  static final class Get extends StoreCommand {
    @Parameters(paramLabel = "KEY")
    String key = "";

    Get(CommandContext context) {
      super(context);
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      byte[] value = store.get(key);
      if (value == null) {
        context.err.printError("no such key: " + key);
        return Main.EXIT_FAILURE;
      }
      context.out.printLine(value);
      return Main.EXIT_SUCCESS;
    }
  }

  @Command(
      name = "remove",
      description = "Remove keys.",
      footer = "%nExample:%n  ring store remove -c ring.json user:42 user:43")
  static final class Remove extends StoreCommand {
    @Parameters(paramLabel = "KEY", arity = "1..*")
    List<String> keys = new ArrayList<>();

    Remove(CommandContext context) {
      super(context);
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      context.out.printLine("Removed " + Numbers.formatCount(store.removeAll(keys), "key") + ".");
      return Main.EXIT_SUCCESS;
    }
  }

  @Command(
      name = "keys",
      description = {
        "Print every key, in no order.",
        "A key that is blank, contains a control character or starts with a quote is printed as a JSON string."
      },
      footer =
          "%nExample:%n  ring store keys -c ring.json | ring plan ring.json bigger.json --keys -")
  static final class Keys extends StoreCommand {
    private static final Pattern NEEDS_QUOTING =
        Pattern.compile("^[\"\\uFEFF]|^ *\\z|[\\p{Cc}\\u2028\\u2029]");

    private static final JsonFactory ASCII_JSON =
        JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    private boolean warnedAboutQuoting;

    Keys(CommandContext context) {
      super(context);
    }

    @Override
    int run(ConsistentHashNode store, RingConfig config) {
      store.keys().takeWhile(key -> context.out.isWritable()).forEach(this::printKey);
      return Main.EXIT_SUCCESS;
    }

    private void printKey(String key) {
      if (!NEEDS_QUOTING.matcher(key).find()) {
        context.out.printLine(key);
        return;
      }
      if (!warnedAboutQuoting) {
        warnedAboutQuoting = true;
        context.err.printError("keys that need quoting are printed as JSON strings");
      }
      try (JsonGenerator json =
          ASCII_JSON.createGenerator(ObjectWriteContext.empty(), context.out)) {
        json.writeString(key);
      }
      context.out.write('\n');
    }
  }
}
