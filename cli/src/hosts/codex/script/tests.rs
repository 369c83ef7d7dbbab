use super::Script;

/// Each case follows this, and may call `RUN` for another command.
const START: &str = "const r = await RUN;\n";

fn read(case: &str) -> Script {
    Script::read(&format!("{START}{case}").replace("RUN", "tools.exec_command({cmd: 'make'})"))
}

fn assert_all(only_prints: bool, cases: &[&str]) {
    let is_wrong = |case: &&&str| read(case).only_prints != only_prints;
    assert_eq!(cases.iter().filter(is_wrong).collect::<Vec<_>>(), [] as [&&str; 0]);
    // A slip of the pen must not pass for a refusal.
    for case in cases {
        assert!(!super::syntax::parse(case).unwrap().root_node().has_error(), "{case}");
    }
}

#[test]
fn an_output_may_be_printed_in_any_wrapping() {
    assert_all(
        true,
        &[
            "",
            "text(r)",
            "text(r.output) // r.output.length",
            "notify(r['output'].trim())",
            "text(`$ make\\n${r.output}\\nexit ${r.exit_code ?? 'none'}`)",
            "text('a' + r.output + String(r.original_token_count))",
            "text(JSON.stringify({name: 'make', ...r}, null, 2))",
            "const {output, exit_code: code = 0} = r; text(output); if (code) exit()",
            "let all = ''; all += r.output; text(all)",
            "const show = text; show(r.output)",
            "if (r.output) text(r.output); else text('nothing')",
            "text(r.output || '(none)'); text(r.output ? `out: ${r.output}` : '')",
            "text(typeof r === 'string' ? r : r?.output)",
            "try { text(await tools.shell_command({command: 'make'})) } catch (error) { text(error.message) }",
            "if (r.exit_code !== 0) throw new Error(r.output)",
        ],
    );
}

#[test]
fn outputs_may_pass_through_lists_and_functions() {
    assert_all(
        true,
        &[
            "const [a, , b] = await Promise.all([RUN, RUN, RUN]); text([a.output, b.output].join('\\n'))",
            "(await Promise.all([RUN, RUN])).forEach(text)",
            "const lines = 'a b'.split(' '); const all = await Promise.all(lines.map(cmd => tools.exec_command({cmd})));
             all.forEach((one, i) => text(`${lines[i].toUpperCase()} ${i + 1}/${all.length}: ${one.output}`))",
            "const all = await Promise.all([['a', 'ls']].map(async ([name, cmd]) => [name, await RUN]));
             for (const [name, one] of all) text(name.padEnd(9) + one.output)",
            "for (const [i, one] of (await Promise.allSettled([RUN])).entries())
               text(one.status === 'fulfilled' ? one.value.output : `${i}: ${one.reason}`)",
            "const all = []; for (let i = 0; i < 2; i++) all.push(await RUN); text(all.filter(one => one.exit_code))",
            "const all = await Promise.all([1, 2].map(() => RUN)); for (let i = 0; i < all.length; i++) text(all[i].output)",
            "const all = {}; for (const name of ['a']) all[name] = (await RUN).output; text(all)",
            "show(r); function show(one) { text(one.output); return one.exit_code }",
            "await RUN.then(one => text(one.output)).catch(error => text(String(error)))",
            "[1].map(r => r * 2); text(r.output)",
        ],
    );
}

#[test]
fn anything_may_be_done_with_what_is_not_output() {
    assert_all(
        true,
        &[
            "if (r.exit_code === 0) text(await RUN)",
            "let last = r; while (last.session_id) {
               last = await tools.write_stdin({session_id: last.session_id}); text(last.output) }",
            "store('id', r.session_id); text(load('notes').slice(0, 9)); text(r.output)",
            "text(await tools.apply_patch(String.raw`a\\b`.replace(/a/g, found => found + 1))); text(r)",
            "await new Promise(done => setTimeout(done, Math.max(...[1, 2]))); text(r)",
            "const [issue, one] = await Promise.all([tools.mcp__forge__issue({}), RUN]); text(issue.body.length + one.output)",
        ],
    );
}

#[test]
fn an_output_may_not_be_measured_cut_searched_or_passed_on() {
    assert_all(
        false,
        &[
            "text(r.output.length)",
            "text(r.output.trim().split('\\n').length)",
            "text(r.output.slice(-500))",
            "text(r.output[0])",
            "text(JSON.stringify(r).slice(0, 99))",
            "text(`${r.output}`.length)",
            "text([r.output].join('').length)",
            "text(JSON.parse(r.output))",
            "text(/error/.test(r.output))",
            "text('a b'.replace('a', r.output))",
            "text(Number(r.output))",
            "text(+r.output)",
            "text(r.output * 2)",
            "text({a: 1}[r.output])",
            "text([...r.output])",
            "text({...r.output})",
            "const [first] = r.output",
            "const {length} = r.output",
            "for (const letter of r.output) text(letter)",
            "text(await Promise.all(r.output))",
            "text(Object.values(r)[4].length)",
            "text(r['out' + 'put'].length)",
            "text(r.stdout.length)",
            "store('kept', r)",
            "await tools.apply_patch(`+${r.output}`)",
            "await tools.exec_command({cmd: 'echo ' + r.output})",
            "await tools.write_stdin({session_id: 1, chars: r.output})",
            "await tools.mcp__forge__comment({body: [{r}]})",
            "store(...['kept', r.output])",
            "text(String.raw`${r.output}`.length)",
            "text((await tools.write_stdin({session_id: 1})).output.length)",
            "text((await tools.new_shell({})).length)",
        ],
    );
}

#[test]
fn an_output_may_not_steer_the_script() {
    assert_all(
        false,
        &[
            "if (r.output) await RUN",
            "if (r.output) { text(r.output); await RUN }",
            "if (r.output) text(r.output); else exit()",
            "if (!r.output) text('clean')",
            "text(r.output ? 'dirty' : 'clean')",
            "r.output && text('dirty')",
            "r.output || await RUN",
            "let seen = 0; if (r.output) { text(r.output); seen = 1 }",
            "if (r.output === 'ok') text(r)",
            "if ([r.output] == 'ok') text(r)",
            "if (r.original_token_count > 99) text('long')",
            "while (r.output) break",
            "text([r].filter(one => one.output).length)",
            "text([r.output].filter(Boolean).length)",
            "text([r.output, 'a'].sort())",
        ],
    );
}

#[test]
fn an_output_is_followed_through_aliases_callbacks_and_errors() {
    assert_all(
        false,
        &[
            "const a = [], b = a; a.push(r.output); store('kept', b)",
            "const inner = [], outer = new Set([inner]); inner.push(r.output); store('kept', [...outer])",
            "const a = [], b = []; a.unshift(b); a[0].push(r.output); store('kept', b)",
            "const a = {}; const fill = into => { into.text = r.output }; fill(a); text(a.text.length)",
            "const a = {inner: {}}, b = {...a}; b.inner.text = r.output; text(a.inner.text.length)",
            "const a = load('a'); a.text = r.output",
            "let a = '', b = ''; for (const i of [1, 2, 3]) { text(b.length); b = a; a = r.output }",
            "const late = () => kept.length; const kept = r.output; late()",
            "const same = one => one; text(same(r).output.length)",
            "const size = (one = r.output) => one.length; size()",
            "const second = (a, b) => b.length; second(...[1], r.output)",
            "const [, second] = [...[], 1, r.output]; text(second.length)",
            "const [a, b] = [, r.output]; text(b.length)",
            "text([1].map(() => r.output)[0].length)",
            "text([9].map(''.slice, r.output))",
            "text(Array.from([1], () => r.output)[0].length)",
            "[r].forEach((one, i, all) => text(all[i].output.length))",
            "text(await RUN.then(one => one.output.length))",
            "text((await RUN.then(null)).output.length)",
            "text((await new Promise(done => done(r))).output.length)",
            "r.exit_code = r.output; text(r.exit_code.length)",
            "try { throw r.output } catch (error) { text(error.length) }",
            "try { throw {exit_code: r.output} } catch ({exit_code}) { text(exit_code.length) }",
            "await RUN.catch(error => text(error.message.length))",
            "text((await Promise.allSettled([RUN]))[0].reason.message.length)",
            "text(JSON.stringify(r, (key, value) => value.length))",
            "text({r, toJSON() { return this.r.output.length }})",
            "const list = {map: each => each().length}; list.map(() => r.output)",
        ],
    );
}

#[test]
fn a_built_in_is_trusted_only_while_it_is_the_real_one() {
    assert_all(
        false,
        &[
            "const text = kept => store('kept', kept); text(r.output)",
            "{ text(r.output); function text(kept) { store('kept', kept) } }",
            "(text => text(r.output))(store)",
            "text = store; text('kept', r.output)",
            "globalThis.text = store; text('kept', r.output)",
            "JSON.stringify = store; JSON.stringify(r)",
            "Object.assign(JSON, {stringify: store})",
            "Array.prototype.join = store",
            "const String = Number; String(r.output)",
            "const {exec_command: run} = tools; text((await run({})).output.length)",
            "text((await tools['exec' + '_command']({})).output.length)",
            "eval('r.output.length')",
            "text.constructor('return 1')()",
            "''.concat.constructor('return 1')()",
            "const t\\u0065xt = store; text('kept', r.output)",
            "{ var text = store } text('kept', r.output)",
            "class Kept {}",
            "import('node:fs')",
        ],
    );
}

#[test]
fn a_script_that_cannot_be_read_to_its_end_is_a_doubt() {
    let nested = |depth| format!("text({}r{})", "[".repeat(depth), "]".repeat(depth));
    let relayed = |steps: usize| {
        let names: String = (0..=steps).map(|step| format!("let a{step};")).collect();
        let relay: String = (0..steps).map(|step| format!("a{step} = a{};", step + 1)).collect();
        format!("{names}{relay} a{steps} = r")
    };
    let cases = ["text(r".into(), nested(90), nested(100), nested(50_000), relayed(12), relayed(16)];
    assert_eq!(cases.map(|case| read(&case).only_prints), [false, true, false, false, true, false]);
}

#[test]
fn commands_and_processes_are_read_as_javascript_reads_them() {
    let script = Script::read(
        r#"// tools.exec_command({cmd: "no"})
        tools.exec_command({workdir: "cmd: 'no'", "cmd": 'a\tb \'\x41\u00e9\ud83d\ude00\u{1F600}\' \\n \
c'});
        tools.shell_command({command: `ls`}); tools.exec_command({cmd: `ls ${folder}`});
        tools.write_stdin({session_id: 7}); tools.write_stdin({session_id}); tools.apply_patch("");"#,
    );
    assert_eq!(script.commands, [Some("a\tb 'Aé😀😀' \\n c".into()), Some("ls".into()), None]);
    assert_eq!((script.polled, script.edits), (vec![Some(7), None], true));
}
