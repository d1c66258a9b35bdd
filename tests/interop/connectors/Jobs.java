import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import org.apache.doris.flink.catalog.doris.FieldSchema;
import org.apache.doris.flink.cfg.DorisExecutionOptions;
import org.apache.doris.flink.cfg.DorisOptions;
import org.apache.doris.flink.cfg.DorisReadOptions;
import org.apache.doris.flink.deserialization.SimpleListDeserializationSchema;
import org.apache.doris.flink.sink.DorisSink;
import org.apache.doris.flink.sink.schema.SchemaChangeManager;
import org.apache.doris.flink.sink.writer.serializer.RowDataSerializer;
import org.apache.doris.flink.sink.writer.serializer.SimpleStringSerializer;
import org.apache.doris.flink.source.DorisSource;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;

/** Flink jobs that write and read through the Doris connector. System properties give their settings. */
public class Jobs {
    static final int HALTED = 77;
    static final String DATABASE = System.getProperty("database");

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "numbers" -> writeNumbers();
            case "changes" -> writeChanges();
            case "read" -> read();
            case "alter" -> alter();
            default -> throw new IllegalArgumentException(arguments[0]);
        }
        System.exit(0);
    }

    static DorisOptions table(String name, boolean autoRedirect) {
        return DorisOptions.builder()
                .setFenodes(System.getProperty("address"))
                .setUsername(System.getProperty("login"))
                .setPassword(System.getProperty("password"))
                .setTableIdentifier(DATABASE + "." + name)
                .setAutoRedirect(autoRedirect)
                .build();
    }

    static Properties headers(String... namesAndValues) {
        Properties headers = new Properties();
        for (int index = 0; index < namesAndValues.length; index += 2) {
            headers.setProperty(namesAndValues[index], namesAndValues[index + 1]);
        }
        return headers;
    }

    static StreamExecutionEnvironment environment(int parallelism) {
        Configuration settings = new Configuration();
        for (String key : new String[] {
            "rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host"
        }) {
            settings.setString(key, "127.0.0.1");
        }
        settings.setString("restart-strategy.type", "none");
        System.getProperties().stringPropertyNames().stream()
                .filter(key -> key.startsWith("execution."))
                .forEach(key -> settings.setString(key, System.getProperty(key)));
        var environment = StreamExecutionEnvironment.createLocalEnvironment(parallelism, settings);
        environment.enableCheckpointing(200);
        // So that every checkpoint has rows, however slow the one before it was.
        environment.getCheckpointConfig().setMinPauseBetweenCheckpoints(200);
        return environment;
    }

    /** Ends the process as a crash would, the third time that it reaches the chosen step. */
    static final class Halt {
        static int count;

        static synchronized void at(String step) {
            if (step.equals(System.getProperty("halt")) && ++count == 3) {
                Runtime.getRuntime().halt(HALTED);
            }
        }
    }

    /** The sink prepares its load before any operator of its chain takes a snapshot. */
    static final class Line implements MapFunction<Long, String>, CheckpointedFunction {
        public String map(Long number) {
            return number + "\tnumber " + number;
        }

        public void snapshotState(FunctionSnapshotContext context) {
            Halt.at("prepared");
        }

        public void initializeState(FunctionInitializationContext context) {}
    }

    static final class HaltingSink extends DorisSink<String> {
        HaltingSink(DorisExecutionOptions execution) {
            super(table("t", true), DorisReadOptions.defaults(), execution, new SimpleStringSerializer());
        }

        @Override
        @SuppressWarnings({"rawtypes", "unchecked"})
        public Committer createCommitter() throws IOException {
            Committer real = super.createCommitter();
            return new Committer() {
                public void commit(Collection requests) throws IOException, InterruptedException {
                    Halt.at("checkpointed");
                    real.commit(requests);
                    Halt.at("committed");
                }

                public void close() throws Exception {
                    real.close();
                }
            };
        }
    }

    static void writeNumbers() throws Exception {
        var environment = environment(2);
        var numbers = new DataGeneratorSource<Long>(
                number -> number, Long.getLong("count"),
                RateLimiterStrategy.perCheckpoint(Integer.getInteger("step")), Types.LONG);
        var execution = DorisExecutionOptions.builder()
                .setLabelPrefix("numbers")
                .setStreamLoadProp(headers("compress_type", "gz"))
                .build();
        environment.fromSource(numbers, WatermarkStrategy.noWatermarks(), "numbers").uid("numbers")
                .map(new Line()).uid("lines")
                .sinkTo(new HaltingSink(execution)).uid("sink");
        environment.execute();
    }

    /** Inserts keys 0 to 99, updates the first 50, and deletes the first 10. */
    static RowData change(long step) {
        RowKind kind = step < 100 ? RowKind.INSERT : step < 150 ? RowKind.UPDATE_AFTER : RowKind.DELETE;
        long key = step < 100 ? step : step % 50;
        return GenericRowData.ofKind(
                kind, key, StringData.fromString("é " + kind.shortString()),
                DecimalData.fromBigDecimal(BigDecimal.valueOf(key, 2), 10, 2),
                TimestampData.fromLocalDateTime(LocalDateTime.of(2024, 1, 31, 12, 0, 0, 123_000_000)),
                key % 2 == 0, key % 3 == 0 ? null : new GenericArrayData(new int[] {1, 2}));
    }

    static DorisSink<RowData> changeSink(
            DorisOptions table, DorisExecutionOptions.Builder execution, Properties headers) {
        var serializer = RowDataSerializer.builder()
                .setFieldNames(new String[] {"id", "note", "price", "seen", "is_even", "tags"})
                .setFieldType(new DataType[] {
                    DataTypes.BIGINT(), DataTypes.STRING(), DataTypes.DECIMAL(10, 2),
                    DataTypes.TIMESTAMP(3), DataTypes.BOOLEAN(), DataTypes.ARRAY(DataTypes.INT())
                })
                .setType(headers.getProperty("format"))
                .setFieldDelimiter("\t")
                .enableDelete(true)
                .build();
        execution.setLabelPrefix("changes").setStreamLoadProp(headers);
        return DorisSink.<RowData>builder()
                .setDorisOptions(table)
                .setDorisExecutionOptions(execution.build())
                .setSerializer(serializer)
                .build();
    }

    static void writeChanges() throws Exception {
        var environment = environment(1);
        environment.getConfig().enableObjectReuse();
        var steps = new DataGeneratorSource<Long>(
                step -> step, 160, RateLimiterStrategy.perCheckpoint(70), Types.LONG);
        var changes = environment.fromSource(steps, WatermarkStrategy.noWatermarks(), "steps")
                .map(Jobs::change, Types.GENERIC(RowData.class));
        changes.sinkTo(changeSink(table("streamed", false), DorisExecutionOptions.builder(),
                headers("format", "json", "read_json_by_line", "true")));
        changes.sinkTo(changeSink(table("prepared", true), DorisExecutionOptions.builder().enable2PC(),
                headers("format", "csv")));
        changes.sinkTo(changeSink(table("batched", true), DorisExecutionOptions.builder().setBatchMode(true),
                headers("format", "json", "read_json_by_line", "true", "group_commit", "async_mode")));
        environment.execute();
    }

    /** Writes a line for each row that the source gives. */
    static void read() throws Exception {
        var source = DorisSource.<List<?>>builder()
                .setDorisOptions(table("t", true))
                .setDorisReadOptions(DorisReadOptions.builder()
                        .setFilterQuery(System.getProperty("filter"))
                        .build())
                .setDeserializer(new SimpleListDeserializationSchema())
                .build();
        var environment = environment(2);
        environment.getConfig().enableObjectReuse();
        var lines = environment.fromSource(source, WatermarkStrategy.noWatermarks(), "t")
                .map(Object::toString, Types.STRING);
        Files.write(Path.of(System.getProperty("into")), lines.executeAndCollect(1_000_000));
    }

    static void alter() throws Exception {
        var manager = new SchemaChangeManager(table("t", true));
        boolean isDone = manager.addColumn(DATABASE, "t", new FieldSchema("added", "INT", "7", "new"))
                && manager.addColumn(DATABASE, "t", new FieldSchema("added", "INT", "7", "again"))
                && manager.modifyColumnDataType(DATABASE, "t", new FieldSchema("added", "BIGINT", "wide"))
                && manager.renameColumn(DATABASE, "t", "note", "remark")
                && manager.modifyColumnComment(DATABASE, "t", "remark", "renamed")
                && manager.dropColumn(DATABASE, "t", "amount");
        if (!isDone) {
            throw new IllegalStateException("a change was refused");
        }
    }
}
