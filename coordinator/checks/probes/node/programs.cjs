// Jest, Vitest, AVA, tap and Turborepo write a report if their command line asks for one.
'use strict'
const { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } = require('fs')
const path = require('path')
const report = require('./report.cjs')
const skip = require('./skip.cjs')

const given = (pattern) => process.argv.slice(2).some((arg) => pattern.test(arg))
const runsNoTests = () => given(/^--(version|help|listTests|showConfig|clearCache|init)$/)

function addArguments(...args) {
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length
  process.argv.splice(end, 0, ...args)
}

function drop(option, value) {
  const at = process.argv.findIndex((arg) => option.test(arg))
  if (at > 0) process.argv.splice(at, value.test(process.argv[at + 1]) ? 2 : 1)
}

// Stopping at an old failure would hide the tests that a patch breaks after it.
const dropBail = () => drop(/^(--bail(=.*)?|--fail-fast|-b)$/, /^\d+$/)

function askForJson(options) {
  if (runsNoTests() || given(/^--outputFile(=|$)/)) return
  dropBail()
  addArguments(...options(report.begin('jest.json')), '--bail=0')
  if (report.pattern && !given(/^(-t|--testNamePattern)/)) addArguments(`--testNamePattern=${report.pattern}`)
}

// The first line says where the runner ran, as it does in a shim's report.
function copyOutput() {
  const file = report.begin('tap')
  const write = process.stdout.write
  writeFileSync(file, `${process.cwd()}\n`)
  process.stdout.write = function (chunk, ...rest) {
    appendFileSync(file, chunk)
    return write.call(this, chunk, ...rest)
  }
}

exports.jest = () => {
  const filter = skip.isPartial && !given(/^--filter/) ? [`--filter=${require.resolve('./skip.cjs')}`, '--passWithNoTests'] : []
  askForJson((file) => ['--json', `--outputFile=${file}`, ...filter])
}

exports.vitest = () => {
  if (['bench', 'list', 'init'].includes(process.argv[2])) return
  const wanted = [...skip.wanted].map((file) => path.relative('', path.join(report.worktree, file)))
  const choice = [
    ...wanted.filter((file) => !file.startsWith('..')),
    ...(skip.files.size ? [`--reporter=${require.resolve('./vitest_skip.mjs')}`] : []),
    ...(skip.isPartial && !given(/^--pass-?with-?no-?tests/i) ? ['--passWithNoTests'] : []),
  ]
  askForJson((file) => ['--reporter=default', '--reporter=json', `--outputFile.json=${file}`, ...choice])
}

exports.ava = () => {
  if (runsNoTests() || process.argv[2] === 'reset-cache') return
  dropBail()
  if (!given(/^(--tap|-t)$/)) addArguments('--tap')
  addArguments('--no-fail-fast', ...report.titles.map((title) => `--match=*${title}`))
  copyOutput()
}

exports.tap = () => {
  if (runsNoTests() || ['build', 'report', 'plugin', 'list', 'config'].includes(process.argv[2])) return
  dropBail()
  addArguments('--reporter=tap', '--no-bail')
  copyOutput()
}

// It is to go on to the other packages after one fails. With that setting a single script's failure
// is ignored, so a pnpm that one of those scripts starts must not inherit it.
exports.pnpm = () => {
  const args = process.argv.slice(2).filter((arg) => !/^(pnpm(@.*)?|run|run-script)$/.test(arg))
  const name = args.findIndex((arg) => !arg.startsWith('-')) // what follows is the script's own
  const isRecursive = args.slice(0, Math.max(name, 0)).some((arg) => /^(-r|--recursive|-F|--filter(=.*)?)$/.test(arg))
  if (isRecursive && report.isOutermost()) process.env.npm_config_bail = 'false'
  else delete process.env.npm_config_bail
}

const TURBO_COMMANDS = /^(bin|boundaries|completion|daemon|devtools|docs|g|gen|generate|info|link|login|logout|ls|prune|query|scan|telemetry|unlink|watch)$/

exports.turbo = () => {
  const word = process.argv.slice(2).find((arg) => !arg.startsWith('-'))
  if (!word || TURBO_COMMANDS.test(word) || runsNoTests() || given(/^--(dry|graph)/)) return
  drop(/^--continue(=|$)/, /^(never|always|dependencies-successful)$/)
  drop(/^--env-mode(=|$)/, /^(strict|loose|infer)$/)
  drop(/^--cache(=|$)/, /^(local|remote):/)
  if (!given(/^--summarize/)) addArguments('--summarize')
  addArguments('--continue')
  const began = Date.now()
  process.on('exit', (status) => status && noteFailedTasks(process.cwd(), began))
}

// In the form that shims/script.sh writes.
function noteFailedTasks(root, began) {
  const runs = path.join(root, '.turbo/runs')
  if (!existsSync(runs)) return root.length > report.worktree.length && noteFailedTasks(path.dirname(root), began)
  const summaries = readdirSync(runs).map((name) => path.join(runs, name))
  for (const summary of summaries.filter((file) => statSync(file).mtimeMs >= began)) {
    for (const { directory, task, logFile, execution } of JSON.parse(readFileSync(summary, 'utf8')).tasks) {
      if (!execution || execution.exitCode === 0) continue
      const log = path.resolve(root, logFile || '.turbo/none')
      const lines = [path.resolve(root, directory || '.'), task, existsSync(log) ? readFileSync(log, 'utf8') : '']
      writeFileSync(report.outputPath('failed'), lines.join('\n'))
    }
  }
}
