// Line coverage of the changed files, from V8's own counters.
'use strict'
const fs = require('fs')
const inspector = require('inspector')
const path = require('path')
const { threadId } = require('worker_threads')
const report = require('./report.cjs')

const { appendFileSync, readdirSync, readFileSync, writeFileSync } = fs // tests may mock them

function start() {
  const output = report.outputPath('node.hits')
  writeFileSync(output, '') // stays empty if the process is killed, and then nothing is claimed
  const session = new inspector.Session()
  session.connect()
  const post = inspector.Session.prototype.post
  const ask = (method, parameters) => {
    let answer
    post.call(session, method, parameters, (_, result) => (answer = result))
    return answer
  }
  const sourceOf = ({ scriptId }) => {
    ask('Debugger.enable')
    return (ask('Debugger.getScriptSource', { scriptId }) || {}).scriptSource
  }
  const save = (scripts) => {
    const hits = require('./hits.cjs')(scripts, sourceOf)
    ask('Debugger.disable')
    appendFileSync(output, `${hits.map((each) => JSON.stringify(each)).join('\n')}\n`)
  }

  // Reading the counters resets them. So where the project measures too, one reading serves both.
  const shared = process.env.NODE_V8_COVERAGE
  let counting = true
  inspector.Session.prototype.post = function (method, ...rest) {
    if (method === 'Profiler.stopPreciseCoverage') counting = false
    if (method !== 'Profiler.takePreciseCoverage') return post.call(this, method, ...rest)
    const callback = rest.pop()
    return post.call(this, method, ...rest, (error, answer) => {
      if (answer) save(answer.result)
      callback(error, answer)
    })
  }
  if (!shared) {
    ask('Profiler.enable')
    ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true })
  }

  const finish = () => {
    try {
      if (counting) save(shared ? takeShared(shared) : ask('Profiler.takePreciseCoverage').result)
    } catch {
      // Measuring must never fail a test. The empty file says that nothing was measured.
    }
    counting = false
  }
  process.on('exit', finish)
  if (process.send && /tinypool|\/vitest\//.test(process.argv[1])) finishOnTermination(finish)
}

function takeShared(folder) {
  require('v8').takeCoverage()
  const own = new RegExp(`^coverage-${process.pid}-\\d+-${threadId}\\.json$`)
  const names = readdirSync(folder).filter((name) => own.test(name))
  return names.flatMap((name) => JSON.parse(readFileSync(path.join(folder, name), 'utf8')).result)
}

// That is how Vitest ends its workers.
function finishOnTermination(finish) {
  const kill = process.kill.bind(process)
  process.once('SIGTERM', () => {
    finish()
    kill(process.pid, 'SIGTERM')
  })
}

module.exports = { start }
